package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// changesOf compares one app's objects. Either revision of it may be nil.
func (c *comparison) changesOf(old, current *app) (changes []report.Change, removals []removal) {
	if rendersTheSame(old, current) {
		return nil, nil
	}
	oldPlaces, olds := appliedBy(old)
	newPlaces, news := appliedBy(current)
	add := func(change report.Change, lost []removal) {
		if change.Action != "" {
			changes = append(changes, change)
		}
		removals = append(removals, lost...)
	}
	var unchanged []place
	for _, at := range newPlaces {
		change, lost := c.changeTo(olds[at], news[at], at)
		add(change, lost)
		if change.Action == "" {
			unchanged = append(unchanged, at)
		}
	}
	for _, at := range oldPlaces {
		if news[at].object == nil {
			add(c.removalOf(olds[at], current, at))
		}
	}
	pairGenerated(changes, olds, news)
	// Any change starts a sync, which also takes in the objects that stay the same.
	for _, at := range unchanged {
		if len(changes) > 0 {
			add(c.recreationOf(news[at], at))
		}
	}
	return changes, removals
}

const createdAnew = "it is deleted and created anew"

// recreationOf describes an object that does not change. It leaves out hooks, which everyone expects to run again.
func (c *comparison) recreationOf(same owned, at place) (report.Change, []removal) {
	if isRecreated, isHook := same.isRecreatedOver(same); !isRecreated || isHook {
		return report.Change{}, nil
	}
	value := same.comparableValue()
	note := "it does not change, but the sync replaces it by force. " + deploy.CostOfRecreating(same.object)
	change := report.Change{Action: report.Recreated, Note: note}
	return c.withDiff(change, same.object, at, value, value), []removal{{value, createdAnew}}
}

// isRecreatedOver reports whether the sync deletes the object that an earlier revision left, before it applies this one or after.
func (o owned) isRecreatedOver(was owned) (isRecreated, isHook bool) {
	sent := o.app.result.App
	apply := sent.Deployer.Apply(sent, o.object, was.object)
	isSaid := slices.ContainsFunc(o.object.Records, func(r finding.Record) bool { return r.Has(finding.Recreates) })
	return isSaid || !apply.Stays || (apply.Fate == deploy.Recreated && !apply.SkipsIfInSync), apply.IsHook
}

// rendersTheSame spares the parsing of an app that the change does not touch.
func rendersTheSame(old, current *app) bool {
	if old == nil || current == nil {
		return false
	}
	isAtSamePlace := old.Cluster.Server == current.Cluster.Server && old.Rendered.Settings.Namespace == current.Rendered.Settings.Namespace
	return isAtSamePlace && slices.EqualFunc(old.objects(), current.objects(), (*manifest.Object).IsCopyOf)
}

// changeTo describes an object that the app has now. The change has no action if nothing differs.
func (c *comparison) changeTo(was, now owned, at place) (report.Change, []removal) {
	change := report.Change{Action: report.Changed}
	if others := c.before.copies[at]; was.object == nil && len(others) > 0 && !others[0].app.IsRoot() {
		was = others[0]
		change.Note = "it was deployed by " + was.app.Name
	}
	before, after := comparableValues(was, now)
	isRecreated, isHook := now.isRecreatedOver(was)
	var removals []removal
	switch {
	case was.object == nil:
		change.Action = report.Created
	case change.Note == "" && len(manifest.Differences(before, after)) == 0:
		return report.Change{}, nil
	case isRecreated:
		change.Action, change.IsHook = report.Recreated, isHook
		removals = []removal{{before, createdAnew}}
		if !isHook {
			change.Note = deploy.CostOfRecreating(now.object)
		}
	}
	return c.withDiff(change, now.object, at, before, after), removals
}

// removalOf describes an object that its app no longer has. current is nil if the app is gone too.
func (c *comparison) removalOf(was owned, current *app, at place) (report.Change, []removal) {
	before, _ := comparableValues(was, owned{})
	fate := c.fateOf(was.app.App, was.object, at.namespace, current)
	heirs := c.after.copies[at]
	if i := slices.IndexFunc(heirs, func(o owned) bool { return o.app == current }); i >= 0 && heirs[i].schedule().IsListed {
		fate = argosync.Removal{How: "hook: Skip makes Argo CD neither apply nor prune it"}
	}
	heirs = slices.DeleteFunc(slices.Clone(heirs), func(o owned) bool { return !o.schedule().IsApplied })
	change := report.Change{Action: report.Left, Note: fate.How, Drifts: fate.Drifts && len(heirs) == 0}
	if !fate.IsDeleted {
		return c.withDiff(change, was.object, at, before, nil), nil
	}
	change.Action = report.Pruned
	if len(heirs) > 0 {
		change.Note += ", unless " + heirs[0].app.Name + " takes it over first"
	}
	change = c.withDiff(change, was.object, at, before, nil)
	// The loss of an Application is reported with its own app.
	if at.kind == argoapi.ApplicationKind {
		return change, nil
	}
	return change, []removal{{before, change.Note}}
}

func (o owned) schedule() deploy.Schedule { return o.app.result.App.Deployer.Schedule(o.object) }

// appliedBy returns the last copy of each object that a sync applies.
// An object with a random name goes by its template and its fixed name.
func appliedBy(a *app) (order []place, objects map[place]owned) {
	objects = map[place]owned{}
	for _, o := range a.objects() {
		if !a.result.App.Deployer.Schedule(o).IsApplied {
			continue
		}
		at := a.placeOf(o)
		for _, field := range a.Rendered.Unstable[o.Ref()] {
			if field.Path.Under("metadata", "name") {
				at.name = o.Template() + string(field.Fixed)
			}
		}
		if objects[at].object == nil {
			order = append(order, at)
		}
		objects[at] = owned{a, o}
	}
	return order, objects
}

// comparableValues returns copies of two revisions of an object, each in its namespace and with a fixed value for what is random.
func comparableValues(was, now owned) (before, after map[string]any) {
	return was.comparableValue(), now.comparableValue()
}

func (o owned) comparableValue() map[string]any {
	if o.object == nil {
		return nil
	}
	value := runtime.DeepCopyJSON(o.object.Value())
	if metadata, isMap := value["metadata"].(map[string]any); isMap {
		metadata["namespace"] = o.app.result.NamespaceOf(o.object)
		if metadata["namespace"] == "" {
			delete(metadata, "namespace")
		}
	}
	for _, field := range o.app.Rendered.Unstable[o.object.Ref()] {
		field.Fix(value)
	}
	return value
}

func (c *comparison) withDiff(change report.Change, o *manifest.Object, at place, before, after map[string]any) report.Change {
	change.Ref = o.Ref()
	change.Namespace = at.namespace
	if at.kind.Group == argoapi.Group {
		c.secretsBelow(definerOf(o), before == nil || after == nil).Mask(before, after)
	}
	change.Before, change.After = o.Showable(before, nil), o.Showable(after, before)
	return change
}
