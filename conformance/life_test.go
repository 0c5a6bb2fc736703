package conformance

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
)

// step is one apply in an object's life.
type step struct {
	name             string
	usesPreadmit     bool
	afterOtherWriter bool
}

// Every timeline is compared with one native life, so the other writer comes at the same steps in all.
var timelines = [][]step{
	{
		{name: "the first apply", usesPreadmit: true},
		{name: "the second apply", usesPreadmit: true},
		{name: "an apply after another writer", usesPreadmit: true, afterOtherWriter: true},
		{name: "leaving preadmit", afterOtherWriter: true},
	},
	{
		{name: "a native apply"},
		{name: "a second native apply"},
		{name: "switching to preadmit", usesPreadmit: true, afterOtherWriter: true},
		{name: "switching back", afterOtherWriter: true},
	},
}

func (s *suite) compareLives(t *testing.T) {
	// Objects with errors are passed on, as by the wrapper, so that one does not hide the rest of its file.
	counts, tool, random := tally{}, s.tool.with("--on-error", "warn"), s.newRandom()
	for _, in := range slices.Concat(s.files, s.withSeededZeros(t, seededCount(t, 60))) {
		rendered := object.Parse(t, tool.filter(in.text).succeed(t).stdout)
		fixed, sentByKpt, edits := tool.fix(t, in), tool.kpt(t, in), tool.edits(t, in.text)
		for i, source := range in.objects {
			if _, err := s.cluster.Get(t.Context(), source); err == nil || !s.cluster.Serves(source) {
				counts["more that are live or have no CRD"]++
				continue
			}
			counts["objects"]++
			logged := map[string]bool{}
			twinIn := func(route string, outputs []object.Object) twins {
				return twins{
					cluster: s.cluster, counts: counts, where: fmt.Sprintf("%s, %s, %s", in.name, source, route),
					source: source, edited: counterpart(in.objects, i, outputs), edits: edits.of(source), logged: logged,
				}
			}
			if pair := twinIn("rendered", rendered); pair.needLives(t) {
				counts["edited"]++
				pair.compareTimelines(t, random)
			}
			byFix, byKpt := twinIn("saved by fix", fixed), twinIn("saved by kpt", sentByKpt)
			if byFix.needLives(t) {
				byFix.compareLaterChanges(t, random)
			}
			if !reflect.DeepEqual(byFix.edited, byKpt.edited) && byKpt.needLives(t) {
				byKpt.compareLaterChanges(t, random)
			}
		}
	}
	counts.print(fmt.Sprint("whole life, seed ", s.seed), "objects", "more that are live or have no CRD", "edited",
		"comparisons", "refused natively", "warned of", "beyond the server", "harmed")
}

func (p twins) compareTimelines(t *testing.T, random *rand.Rand) {
	for _, mode := range testcluster.Modes {
		writes := p.admittedWrites(t, mode, random)
		native := p.live(t, mode, timelines[0], p.source, writes)
		for _, timeline := range timelines {
			for i, got := range p.live(t, mode, timeline, p.edited, writes) {
				if !p.compare(t, fmt.Sprintf("%s, %s", mode, timeline[i].name), native[i], got) {
					break
				}
			}
		}
	}
}

// admittedWrites tries another writer's changes on a native object, and returns those that the server takes.
func (p twins) admittedWrites(t *testing.T, mode testcluster.Mode, random *rand.Rand) []object.Edit {
	defer p.cluster.Delete(t, p.source)
	live, err := p.cluster.Apply(t.Context(), mode, p.source)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(otherWritersChanges(random, p.source, p.edited, live), func(write object.Edit) bool {
		return p.cluster.Update(t.Context(), p.source, write) != nil
	})
}

// live takes one object through a timeline, with output in the steps that use preadmit, and deletes it.
// Twins live one after the other, since they need the same name.
func (p twins) live(t *testing.T, mode testcluster.Mode, timeline []step, output object.Object, writes []object.Edit) []result {
	defer p.cluster.Delete(t, p.source)
	results := make([]result, len(timeline))
	for i, step := range timeline {
		applied := p.source
		if step.usesPreadmit {
			applied = output
		}
		if step.afterOtherWriter {
			results[i].refusal = p.cluster.Update(t.Context(), p.source, writes...)
		}
		if results[i].refusal == nil {
			results[i].live, results[i].refusal = p.cluster.Apply(t.Context(), mode, applied)
		}
	}
	return results
}

// compareLaterChanges makes one change to both sources, and applies it over the old object and to an empty cluster.
func (p twins) compareLaterChanges(t *testing.T, random *rand.Rand) {
	for _, change := range authorsChanges(random, p.source, p.edited) {
		for _, mode := range testcluster.Modes {
			changed, changedTwin := p.source.With(change...), p.edited.With(change...)
			when := fmt.Sprintf("%s, then %v", mode, change)
			if p.compare(t, when+", as a new object", p.applyInTurn(t, mode, changed), p.applyInTurn(t, mode, changedTwin)) {
				p.compare(t, when, p.applyInTurn(t, mode, p.source, changed), p.applyInTurn(t, mode, p.edited, changedTwin))
			}
		}
	}
}

func (p twins) applyInTurn(t *testing.T, mode testcluster.Mode, versions ...object.Object) (last result) {
	defer p.cluster.Delete(t, p.source)
	for _, version := range versions {
		if last.live, last.refusal = p.cluster.Apply(t.Context(), mode, version); last.refusal != nil {
			break
		}
	}
	return last
}
