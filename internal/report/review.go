package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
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

// section has the blocks that exactly these apps have.
type section struct {
	apps   []*Outcome
	blocks []*block
}

// block has the hunks that exactly these objects have. The lines around a change are the first object's.
type block struct {
	objects []*diffed
	hunks   []objectdiff.Hunk
}

func (r Report) review() review {
	v := review{folded: topic{title: "Version labels, checksums and generated names"}, diffs: map[*Outcome][]*diffed{}}
	var all []*diffed
	for _, app := range r.changedApps() {
		v.diffs[app] = diffsOf(app)
		all = append(all, v.diffs[app]...)
	}
	v.summary = summarize(all)
	for _, kind := range []objectdiff.FoldKind{objectdiff.VersionLabel, objectdiff.GeneratedName, objectdiff.Checksum} {
		for _, d := range all {
			for _, fold := range d.Folds {
				if fold.Kind == kind {
					v.folded.add(fold.String(), d.app)
				}
			}
		}
	}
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
			deleted.add(d.Ref.String(), d.app)
		case d.Action == Recreated && !d.IsHook:
			deleted.add(d.Ref.String()+" (and created anew)", d.app)
		}
		for _, image := range d.Images {
			images.add(image.String(), d.app)
		}
		if d.restarts() {
			restarts.add(d.Ref.String(), d.app)
		}
	}
	// What holds data must not be cut from a long list.
	slices.SortStableFunc(deleted.facts, func(a, b *fact) int { return lossRank(a.text) - lossRank(b.text) })
	return slices.DeleteFunc([]topic{deleted, images, restarts}, func(t topic) bool { return len(t.facts) == 0 })
}

func lossRank(object string) int {
	kind, _, _ := strings.Cut(object, " ")
	return -slices.Index([]string{
		"StatefulSet", "Application", "ApplicationSet", "PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition", "Namespace",
	}, kind)
}

// blocksOf joins the equal hunks of all objects, and then the hunks that the same objects have.
func blocksOf(all []*diffed) (blocks []*block) {
	type identity struct {
		action     Action
		note, hunk string
		// nth tells apart the equal hunks of one object.
		nth int
	}
	type shared struct {
		hunk    objectdiff.Hunk
		objects []*diffed
		indexes []int
	}
	var hunks []*shared
	byIdentity := map[identity]*shared{}
	for i, d := range all {
		seen := map[string]int{}
		for _, hunk := range d.hunksOrTitle() {
			id := identity{d.Action, d.Note, hunk.Identity, seen[hunk.Identity]}
			seen[hunk.Identity]++
			if byIdentity[id] == nil {
				byIdentity[id] = &shared{hunk: hunk}
				hunks = append(hunks, byIdentity[id])
			}
			s := byIdentity[id]
			s.objects, s.indexes = append(s.objects, d), append(s.indexes, i)
		}
	}
	byObjects := map[string]*block{}
	for _, s := range hunks {
		key := fmt.Sprint(s.indexes)
		if byObjects[key] == nil {
			byObjects[key] = &block{objects: s.objects}
			blocks = append(blocks, byObjects[key])
		}
		if len(s.hunk.Lines) > 0 {
			byObjects[key].hunks = append(byObjects[key].hunks, s.hunk)
		}
	}
	return blocks
}

// hunksOrTitle returns an empty hunk for a change that has none, unless its folds say all.
func (d *diffed) hunksOrTitle() []objectdiff.Hunk {
	if len(d.Hunks) > 0 || (len(d.Folds) > 0 && d.Action == Changed && d.Note == "") {
		return d.Hunks
	}
	return []objectdiff.Hunk{{Identity: d.Ref.String()}}
}

// sectionsOf puts the gravest first. An app that comes or goes has its own section, also with no block.
func sectionsOf(apps []*Outcome, blocks []*block) (sections []*section) {
	byApps := map[string]*section{}
	sectionOf := func(apps []*Outcome) *section {
		key := fmt.Sprintf("%q", namesOf(apps))
		if byApps[key] == nil {
			byApps[key] = &section{apps: apps}
			sections = append(sections, byApps[key])
		}
		return byApps[key]
	}
	for _, b := range blocks {
		var owners []*Outcome
		for _, d := range b.objects {
			owners = append(owners, d.app)
		}
		s := sectionOf(slices.Compact(owners))
		s.blocks = append(s.blocks, b)
	}
	for _, app := range apps {
		if app.Fate != "" {
			sectionOf([]*Outcome{app})
		}
	}
	slices.SortStableFunc(sections, func(a, b *section) int { return cmp.Or(a.rank()-b.rank(), len(b.apps)-len(a.apps)) })
	return sections
}

func (s *section) rank() int {
	rank := len(actions)
	for _, b := range s.blocks {
		rank = min(rank, b.objects[0].Action.rank())
	}
	return rank
}

func namesOf(apps []*Outcome) (names []string) {
	for _, app := range apps {
		names = append(names, app.Name())
	}
	return names
}

// title returns "changed Deployment a/b, Service a/b and 3 more: note", with at most so many objects.
func (b *block) title(most int) string {
	var names []string
	isNamed := map[finding.Ref]bool{}
	for _, d := range b.objects {
		if !isNamed[d.Ref] {
			isNamed[d.Ref], names = true, append(names, shorten(d.Ref.String()))
		}
	}
	first := b.objects[0]
	return strings.TrimSuffix(string(first.Action)+" "+listOf(names, most, Plain)+": "+Plain(first.Note), ": ")
}

// listOf returns "a, b and 3 more".
func listOf(names []string, most int, spell func(string) string) string {
	var spelled []string
	for _, name := range names[:min(len(names), most)] {
		spelled = append(spelled, spell(name))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(spelled, ", "), len(names)-most)
	}
	return strings.Join(spelled, ", ")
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
