package conformance

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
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
	counts, random := tally{}, s.newRandom()
	for _, in := range slices.Concat(s.files, s.withSeededZeros(t, seededCount(t, 40))) {
		for _, pair := range s.renderedTwins(t, counts, in) {
			pair.compareTimelines(t, random)
		}
		for _, pair := range s.savedTwins(t, counts, in) {
			pair.compareLaterChanges(t, random)
		}
	}
	counts.print(fmt.Sprint("whole life, seed ", s.seed), lifeCounts...)
}

func (s *suite) compareSloppyLives(t *testing.T) {
	counts, random := tally{}, s.newRandom()
	for _, in := range s.withSloppiness(t, seededCount(t, 80)) {
		for _, pair := range s.renderedTwins(t, counts, in) {
			pair.compareTimelines(t, random)
		}
	}
	counts.print(fmt.Sprint("sloppy lives, seed ", s.seed), lifeCounts...)
}

var lifeCounts = []string{"objects", "edited", "comparisons", "refused natively", "mended", "beyond the server", "harmed"}

// passingOn passes on objects with errors, as the wrapper does, so that one does not hide the rest of its file.
func (s *suite) passingOn() tool { return s.tool.with("--on-error", "warn") }

// renderedTwins filters the input with no way of applying stated, and then with each. It returns the twins that differ.
func (s *suite) renderedTwins(t *testing.T, counts tally, in sample) []twins {
	counts["objects"] += len(in.objects)
	tool := s.passingOn()
	forEither := object.Parse(t, tool.filter(in.text).succeed(t).stdout)
	all := s.twinsOf(t, counts, in, tool, "rendered", forEither, nil)
	for _, mode := range testcluster.Modes {
		tool := tool.applying(mode)
		rendered := object.Parse(t, tool.filter(in.text).succeed(t).stdout)
		for _, pair := range s.twinsOf(t, counts, in, tool, "rendered for "+string(mode), rendered, forEither) {
			pair.modes = []testcluster.Mode{mode}
			all = append(all, pair)
		}
	}
	counts["edited"] += len(all)
	return all
}

func (s *suite) savedTwins(t *testing.T, counts tally, in sample) []twins {
	tool := s.passingOn()
	fixed := tool.fix(t, in)
	return slices.Concat(
		s.twinsOf(t, counts, in, tool, "saved by fix", fixed, nil),
		s.twinsOf(t, counts, in, tool, "saved by kpt", tool.kpt(t, in), fixed),
	)
}

// twinsOf pairs each object with its output. It leaves out an output that is among those compared already.
func (s *suite) twinsOf(t *testing.T, counts tally, in sample, tool tool, route string, outputs, compared []object.Object) []twins {
	var all []twins
	edits := sync.OnceValue(func() records { return tool.edits(t, in.text) })
	for i, source := range in.objects {
		edited := counterpart(in.objects, i, outputs)
		if reflect.DeepEqual(edited, source) || (compared != nil && reflect.DeepEqual(edited, counterpart(in.objects, i, compared))) {
			continue
		}
		if _, err := s.cluster.Get(t.Context(), source); err == nil || !s.cluster.Serves(source) {
			t.Logf("%s, %s: skipped, since it is live already or has no CRD", in.name, source)
			continue
		}
		pair := twins{
			cluster: s.cluster, counts: counts, where: fmt.Sprintf("%s, %s, %s", in.name, source, route),
			source: source, edited: edited, edits: edits().of(source), modes: testcluster.Modes, writes: in.writes,
		}
		if pair.needLives(t) {
			all = append(all, pair)
		}
	}
	return all
}

func (p twins) compareTimelines(t *testing.T, random *rand.Rand) {
	for _, mode := range p.modes {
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
	writes := slices.Concat(p.writes, otherWritersChanges(random, p.source, p.edited, live))
	return slices.DeleteFunc(writes, func(write object.Edit) bool {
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
		last.live, last.refusal = p.cluster.Apply(t.Context(), mode, version)
		if last.refusal != nil {
			break
		}
	}
	return last
}
