package conformance

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/manifest"
)

func (s *suite) compareStoredForms(t *testing.T) {
	counts, tool := tally{}, s.tool.serverRules().applying(testcluster.ServerSide).with("--enable", "repair/quote")
	seeded := s.withSeededZeros(t, seededCount(t, 100))
	for _, in := range slices.Concat(s.files, seeded) {
		got := tool.filter(in.text).run(t)
		outputs := object.Parse(t, got.stdout)
		if got.code != 0 || len(outputs) != len(in.objects) {
			counts.fault(t, "failed", in.name, fmt.Sprintf("exit %d, %d objects became %d: %s", got.code, len(in.objects), len(outputs), got.stderr))
			continue
		}
		if got.stdout != in.text && tool.filter(got.stdout).run(t).stdout != got.stdout {
			counts.fault(t, "unstable", in.name, "a second pass changes the output")
		}
		found := tool.records(t, in.text)
		for i, input := range in.objects {
			if !s.cluster.Serves(input) {
				counts["more without a CRD"]++
				continue
			}
			counts["objects"]++
			s.compareStoredForm(t, counts, in.name+", "+input.String(), input, outputs[i], found.of(input))
		}
	}
	counts["of them seeded"] = len(seeded)
	counts.print(fmt.Sprint("stored form, seed ", s.seed), "objects", "of them seeded", "more without a CRD", "edited", "kept with a warning",
		"refused", "drifting", "altered", "claimed", "released", "failed", "unstable")
}

func (s *suite) compareStoredForm(t *testing.T, counts tally, where string, input, output object.Object, found records) {
	after, err := s.cluster.DryRun(t.Context(), output)
	if err != nil {
		counts.fault(t, "refused", where, err)
		return
	}
	// A field behind a feature gate is kept, since a cluster may have the gate on.
	kept := found.warnings().where(func(r record) bool { return r.Change == "" })
	if differences := drift(t, output, after); len(kept.outside(differences)) > 0 {
		counts.fault(t, "drifting", where, differences)
	} else if len(differences) > 0 {
		counts["kept with a warning"]++
		t.Logf("kept with a warning: %s: %v", where, differences)
	}
	if reflect.DeepEqual(input, output) {
		return
	}
	counts["edited"]++
	before, err := s.cluster.DryRun(t.Context(), input)
	if err != nil {
		return // A repair: the input has no stored form.
	}
	if differences := liveDifferences(input, before, after); len(differences) > 0 {
		counts.fault(t, "altered", where, differences)
	}
	ownedBefore, ownedAfter := ownedBy(t, before), ownedBy(t, after)
	gained, lost := ownedOnlyBy(output, ownedAfter, ownedBefore), ownedOnlyBy(input, ownedBefore, ownedAfter)
	// A field in both lists is still owned, in an item whose key was spelled out, as protocol: "" is.
	for _, path := range gained {
		if !slices.ContainsFunc(lost, isPath(path)) {
			counts.fault(t, "claimed", where, path)
		}
	}
	for _, path := range lost {
		// To own a value that the server does not keep as stated is to stay OutOfSync.
		drifts := !reflect.DeepEqual(input.In(path).Value, before.In(path).Value)
		if !slices.ContainsFunc(gained, isPath(path)) && !drifts {
			counts.fault(t, "released", where, path)
		}
	}
}

func isPath(want manifest.Path) func(manifest.Path) bool {
	return func(path manifest.Path) bool { return slices.Equal(path, want) }
}
