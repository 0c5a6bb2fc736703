package conformance

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
)

// These rules cannot match the native twin here, though they change no meaning.
var rulesBeyondTheServer = []string{
	"otel/webhook-values",  // It writes what an operator's webhook stores, and none runs.
	"argocd/large-objects", // Its annotation is an order to Argo CD.
}

// twins are one object as its author wrote it, and as preadmit rendered or saved it.
type twins struct {
	cluster        *testcluster.Cluster
	counts         tally
	where          string
	source, edited object.Object
	edits          records
	// logged holds the allowed differences that were shown already.
	logged map[string]bool
}

// result is what an apply left: the live object, or the server's refusal.
type result struct {
	live    object.Object
	refusal error
}

// needLives is false for equal twins, and for an object that was dropped or moved and so has no twin in its place.
func (p twins) needLives(t *testing.T) bool {
	if p.edited != nil && (p.edited.Namespace() == "" || p.edited.Namespace() == p.source.Namespace()) {
		return !reflect.DeepEqual(p.source, p.edited)
	}
	p.counts["comparisons"]++
	if slices.ContainsFunc(p.edits.warnings(), func(r record) bool { return r.Change == "drop" || r.Field == "metadata.namespace" }) {
		p.counts["warned of"]++
	} else {
		p.counts.fault(t, "harmed", p.where, "dropped or moved with no warning")
	}
	return false
}

// compare counts one comparison, and reports whether later ones of the same life can still tell anything.
func (p twins) compare(t *testing.T, when string, native, got result) (goOn bool) {
	p.counts["comparisons"]++
	where, warnings := p.where+", "+when, p.edits.warnings()
	if native.refusal != nil {
		p.counts["refused natively"]++
		return false
	}
	if got.refusal != nil {
		if slices.ContainsFunc(warnings, func(r record) bool { return r.Field != "" && strings.Contains(got.refusal.Error(), r.Field) }) {
			p.allow(t, "warned of", where, got.refusal.Error())
		} else {
			p.counts.fault(t, "harmed", where, got.refusal)
		}
		return false
	}
	differences := liveDifferences(p.source, native.live, got.live)
	unwarned := warnings.outside(differences)
	harmful := p.edits.where(func(r record) bool { return slices.Contains(rulesBeyondTheServer, r.Rule) }).outside(unwarned)
	switch {
	case len(harmful) > 0:
		p.counts.fault(t, "harmed", where, harmful)
	case len(unwarned) > 0:
		p.allow(t, "beyond the server", where, fmt.Sprint(unwarned))
	case len(differences) > 0:
		p.allow(t, "warned of", where, fmt.Sprint(differences))
	}
	return len(harmful) == 0
}

func (p twins) allow(t *testing.T, reason, where, difference string) {
	p.counts[reason]++
	if !p.logged[difference] {
		p.logged[difference] = true
		t.Logf("%s: %s: %s", reason, where, difference)
	}
}
