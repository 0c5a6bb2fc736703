package report

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/report/objectdiff"
)

// review is a change as a reviewer reads it. Text, Markdown and HTML are views of it. Its strings are masked, and not yet plain.
type review struct {
	// summary has what is deleted, the images and the restarts, and folded what needs no hunk. None of summary is empty.
	summary []topic
	folded  topic
	// sections have each hunk once.
	sections []*section
	// diffs has each app's own, shared or not.
	diffs map[*Outcome][]*diffed
}

// diffed is a change with its diff.
type diffed struct {
	Change
	objectdiff.Diff
	app *Outcome
}

func (d *diffed) restarts() bool { return d.Restarts || (d.Action == Recreated && d.RunsPods) }

// topic is a list in which each fact stands once, with its apps.
type topic struct {
	title  string
	facts  []*fact
	byText map[string]*fact
}

type fact struct {
	text string
	apps []string
}

func (t *topic) add(text string, app *Outcome) {
	if t.byText == nil {
		t.byText = map[string]*fact{}
	}
	f := t.byText[text]
	if f == nil {
		f = &fact{text: text}
		t.byText[text], t.facts = f, append(t.facts, f)
	}
	// An app's facts come in a row.
	if name := app.Name(); len(f.apps) == 0 || f.apps[len(f.apps)-1] != name {
		f.apps = append(f.apps, name)
	}
}

func (r Report) review() review {
	v := review{diffs: map[*Outcome][]*diffed{}}
	var all []*diffed
	for _, app := range r.changedApps() {
		v.diffs[app] = diffsOf(app)
		all = append(all, v.diffs[app]...)
	}
	v.summary, v.folded = summarize(all), foldsOf(all)
	v.sections = sectionsOf(r.changedApps(), blocksOf(all))
	return v
}

func diffsOf(app *Outcome) (diffs []*diffed) {
	renames := map[string]string{}
	for _, change := range app.Changes {
		if change.Replaces != nil {
			renames[change.Replaces.Name] = change.Name
		}
	}
	for _, change := range app.shownChanges() {
		diffs = append(diffs, &diffed{change, objectdiff.Of(change.Before, change.After, renames), app})
	}
	slices.SortStableFunc(diffs, func(a, b *diffed) int { return a.Action.rank() - b.Action.rank() })
	return diffs
}

func summarize(all []*diffed) []topic {
	deleted, images, restarts := topic{title: "Deleted"}, topic{title: "Images"}, topic{title: "Restarts"}
	for _, d := range all {
		switch {
		case d.Action == Pruned:
			deleted.add(d.String(), d.app)
		case d.Action == Recreated && !d.IsHook:
			deleted.add(d.String()+" (and created anew)", d.app)
		}
		for _, image := range d.Images {
			images.add(image.String(), d.app)
		}
		if d.restarts() {
			restarts.add(d.String(), d.app)
		}
	}
	// What holds data must not be cut from a long list.
	slices.SortStableFunc(deleted.facts, func(a, b *fact) int { return lossRank(a.text) - lossRank(b.text) })
	return slices.DeleteFunc([]topic{deleted, images, restarts}, func(t topic) bool { return len(t.facts) == 0 })
}

// foldsOf says once that many charts go from one version to another.
func foldsOf(all []*diffed) topic {
	alike := map[objectdiff.Fold]objectdiff.Fold{}
	for _, d := range all {
		for _, fold := range d.Folds {
			general := fold.ForAnyChart()
			if known, isKnown := alike[general]; isKnown && known != fold {
				fold = general
			}
			alike[general] = fold
		}
	}
	folded := topic{title: "Version labels, checksums and generated names"}
	for _, kind := range []objectdiff.FoldKind{objectdiff.VersionLabel, objectdiff.GeneratedName, objectdiff.Checksum} {
		for _, d := range all {
			for _, fold := range d.Folds {
				if fold.Kind == kind {
					folded.add(alike[fold.ForAnyChart()].String(), d.app)
				}
			}
		}
	}
	return folded
}

func lossRank(object string) int {
	kind, _, _ := strings.Cut(object, " ")
	return -slices.Index([]string{
		"StatefulSet", "Application", "ApplicationSet", "PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition", "Namespace",
	}, kind)
}

// forecastGroup has the apps whose syncs end alike.
type forecastGroup struct {
	outcome SyncOutcome
	reason  string
	apps    []string
}

// forecastGroups has the gravest first. The apps that sync are one group, whatever else is said of each.
func (r Report) forecastGroups() (groups []forecastGroup) {
	indexes := map[Forecast]int{}
	for _, f := range r.forecasts() {
		key := Forecast{Outcome: f.Outcome}
		if f.Outcome != Syncs {
			key.Reason = f.Reason
		}
		i, isKnown := indexes[key]
		if !isKnown {
			i, indexes[key] = len(groups), len(groups)
			groups = append(groups, forecastGroup{outcome: f.Outcome, reason: f.Reason})
		}
		if groups[i].reason != f.Reason {
			groups[i].reason = "some have objects that could not be checked in full, or errors that do not stop the sync"
		}
		groups[i].apps = append(groups[i].apps, f.app)
	}
	return groups
}
