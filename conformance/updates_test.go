package conformance

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/process"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

// revisionsPerObject is how many changes the server is asked about, since it refuses few of them.
const revisionsPerObject = 16

func (s *suite) compareUpdates(t *testing.T) {
	counts, random, admitted := tally{}, s.newRandom(), s.admitted(t)
	// The program assumes this kind's mutating webhook, which does not run here.
	delete(admitted, "OpenTelemetryCollector")
	for range seededCount(t, 60) {
		old := admitted.draw(random)
		if _, err := s.cluster.Get(t.Context(), old); err != nil {
			s.compareUpdatesOf(t, counts, old, random)
		}
	}
	counts.print(fmt.Sprint("updates, seed ", s.seed), "updates", "refused by the server", "stopped", "missed", "false alarms", "crashes")
	if counts["refused by the server"] == 0 {
		t.Error("the server refused no update; raise CONFORMANCE_COUNT")
	}
}

// compareUpdatesOf asks the program about one change that the server admits over the old object, and one that it refuses.
func (s *suite) compareUpdatesOf(t *testing.T, counts tally, old object.Object, random *rand.Rand) {
	mode := oneOf(random, testcluster.Modes)
	revisions := slices.DeleteFunc(someOf(random, revisionsPerObject, revisionsOf(old)), func(revision object.Edit) bool {
		return s.cluster.Try(t.Context(), testcluster.ServerSide, old.With(revision)) != nil
	})
	defer s.cluster.Delete(t, old)
	live, err := s.cluster.Apply(t.Context(), mode, old)
	if err != nil {
		return // Only a server-side apply takes it.
	}
	if old.Kind() == "CustomResourceDefinition" {
		live = s.established(t, old)
	}
	given, form := live, "live"
	// A claim as written is taken to be bound, and nothing binds it here.
	if random.IntN(2) == 0 && old.Kind() != "PersistentVolumeClaim" {
		given, form = old, "as written"
	}
	tool := s.tool.with("--only", "server/*,repair/*,update/*", "--apply", strategy(mode),
		"--cluster", testenv.Tree{"old.yaml": given.YAML()}.Write(t))
	isCompared := map[bool]bool{}
	for _, revision := range revisions {
		refusal := s.cluster.Try(t.Context(), mode, old.With(revision))
		if !isCompared[refusal != nil] {
			isCompared[refusal != nil] = true
			where := fmt.Sprintf("%s %s, %s, %v", old, form, mode, revision)
			counts.addUpdate(t, where, refusal, tool.filter(old.With(revision).YAML()))
		}
	}
}

// established waits for the status that makes a CRD's names immutable.
func (s *suite) established(t *testing.T, crd object.Object) (live object.Object) {
	process.Await(t, crd.String(), func() (err error) {
		live, err = s.cluster.Get(t.Context(), crd)
		isEstablished := func(c manifest.Field) bool {
			return c.Get("type").Text() == "Established" && c.Get("status").Text() == "True"
		}
		if err == nil && !slices.ContainsFunc(live.At("status.conditions").Items(), isEstablished) {
			return errors.New("it is not established")
		}
		return err
	})
	return live
}

func (counts tally) addUpdate(t *testing.T, where string, refusal error, filter call) {
	counts["updates"]++
	if refusal != nil {
		counts["refused by the server"]++
	}
	switch got := filter.run(t); {
	case got.code != 0 && got.code != 1:
		counts.fault(t, "crashes", where, got.stderr)
	case got.code == 0 && refusal != nil:
		counts.fault(t, "missed", where, refusal)
	case got.code == 1 && refusal == nil:
		counts.fault(t, "false alarms", where, got.stderr)
	case got.code == 1:
		counts["stopped"]++
	}
}

// revisionsOf leaves out each field, and changes each scalar.
func revisionsOf(o object.Object) []object.Edit {
	var revisions []object.Edit
	for _, field := range slices.DeleteFunc(o.Fields(), func(f manifest.Field) bool { return isServersOwn(f.Path) || f.Path.String() == "metadata" }) {
		if !field.Path.Last().IsIndex {
			revisions = append(revisions, object.Remove(field.Path))
		}
		if field.Len() == 0 {
			revisions = append(revisions, changeOf(field))
		}
	}
	return revisions
}
