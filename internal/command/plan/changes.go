package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// random stands in a diff for what differs with each render.
const random = "(differs with each render)"

// changesOf compares one app's objects. Either revision of it may be nil.
func (c *comparison) changesOf(old, current *argocd.App) (changes []report.Change, removals []removal) {
	if rendersTheSame(old, current) {
		return nil, nil
	}
	oldPlaces, olds := appliedBy(old)
	newPlaces, news := appliedBy(current)
	for _, at := range newPlaces {
		was, now := olds[at], news[at]
		change := report.Change{Action: report.Changed}
		if others := c.before.holders[at]; was.object == nil && len(others) > 0 && others[0].app.Definition != nil {
			was, change.Note = others[0], "it was deployed by "+others[0].app.Name
		}
		before, after := comparableValues(was, now)
		switch sync := (argosync.Sync{Old: was.object, New: now.object, AppOptions: current.Host.Plan.SyncOptions}); {
		case was.object == nil:
			change.Action = report.Created
		case len(manifest.Differences(before, after)) == 0:
			if change.Note == "" {
				continue
			}
		case sync.Recreates() || slices.ContainsFunc(now.object.Records, func(r finding.Record) bool { return r.Rule == "update/forced-recreation" }):
			if _, isHook := argosync.Phases(now.object); !isHook {
				change.Note = argosync.CostOfRecreating(now.object)
			}
			change.Action, removals = report.Recreated, append(removals, removal{before, "it is deleted and created anew"})
		}
		changes = append(changes, c.withDiff(change, now, at, before, after))
	}
	for _, at := range oldPlaces {
		was := olds[at]
		if news[at].object != nil {
			continue
		}
		before, _ := comparableValues(was, held{})
		change := report.Change{Action: report.Left}
		var goes bool
		if change.Note, goes = c.fateOf(was, current); goes {
			change.Action = report.Pruned
			if heirs := c.after.holders[at]; len(heirs) > 0 {
				change.Note += ", unless " + heirs[0].app.Name + " takes it over first"
			}
			// An Application is weighed with its own app.
			if at.kind != argoapi.ApplicationKind {
				removals = append(removals, removal{before, change.Note})
			}
		}
		changes = append(changes, c.withDiff(change, was, at, before, nil))
	}
	return changes, removals
}

// appliedBy returns the last copy of each object that a sync applies. A name that is drawn at random counts as its template's.
func appliedBy(a *argocd.App) (order []place, objects map[place]held) {
	objects = map[place]held{}
	if a == nil {
		return nil, objects
	}
	for _, o := range a.Objects() {
		if phases, _ := argosync.Phases(o); len(phases) == 0 {
			continue
		}
		at := placeOf(a, o)
		if slices.ContainsFunc(a.Host.Unstable[o.Ref()], func(p manifest.Path) bool { return p.Under("metadata", "name") }) {
			at.name = random + o.Position(nil).Template
		}
		if objects[at].object == nil {
			order = append(order, at)
		}
		objects[at] = held{a, o}
	}
	return order, objects
}

// comparableValues returns copies of two revisions of an object, each in its namespace, without what either draws at random.
func comparableValues(was, now held) (before, after map[string]any) {
	var unstable []manifest.Path
	for _, h := range []held{was, now} {
		if h.object != nil {
			unstable = append(unstable, h.app.Host.Unstable[h.object.Ref()]...)
		}
	}
	copyOf := func(h held) map[string]any {
		if h.object == nil {
			return nil
		}
		value := runtime.DeepCopyJSON(h.object.Value())
		if metadata, isMap := value["metadata"].(map[string]any); isMap {
			if metadata["namespace"] = h.app.Result.NamespaceOf(h.object); metadata["namespace"] == "" {
				delete(metadata, "namespace")
			}
		}
		for _, path := range unstable {
			if _, found := path.In(value); !found || len(path) == 0 {
				continue
			}
			switch parent, _ := path[:len(path)-1].In(value); holder := parent.(type) {
			case map[string]any:
				holder[path.Last().Key] = random
			case []any:
				holder[path.Last().Index] = random
			}
		}
		return value
	}
	return copyOf(was), copyOf(now)
}

func (c *comparison) withDiff(change report.Change, h held, at place, before, after map[string]any) report.Change {
	change.Ref = h.object.Ref()
	change.Namespace = at.namespace
	if at.kind.Group == argoapi.Group {
		c.secretsBelow(definerOf(h.object), before == nil || after == nil).Mask(before, after)
	}
	change.Before, change.After = h.object.Showable(before, nil), h.object.Showable(after, before)
	return change
}
