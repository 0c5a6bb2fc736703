package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/report/objectdiff"
)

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
	if len(d.Hunks) > 0 || (len(d.Folds) > 0 && (d.Action == Changed || d.IsHook) && d.Note == "") {
		return d.Hunks
	}
	return []objectdiff.Hunk{{Identity: d.String()}}
}

// sectionsOf puts edits first, and of those the most widely shared.
// An app that comes or goes has its own section, also with no block.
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
			isNamed[d.Ref], names = true, append(names, shorten(d.String()))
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
