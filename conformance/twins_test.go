package conformance

import (
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
)

// These rules change no meaning, but cannot match the native twin with nothing but an API server.
var rulesBeyondTheServer = []string{
	"otel/webhook-values",  // It writes what an operator's webhook stores, and none runs.
	"argocd/large-objects", // Its annotation is an order to Argo CD.
}

// These rules are there to change what is stored, since the object does not work as written.
var rulesThatMend = []string{
	"argocd/aggregated-rules", "argocd/injected-ca-bundle",
	"otel/null-components", "otel/sidecar-services",
	"prometheus/monitor-namespace",
	"tor/backend-port-number", "tor/port-names",
}

// mends reports whether an edit is one of those. So is the removal of a key with no value for a client-side apply:
// that app is never Synced as written, and each sync of it deletes what another writer has put under the key.
func mends(r record) bool {
	return slices.Contains(rulesThatMend, r.Rule) || (r.Rule == "repair/nulls" && strings.Contains(r.Message, "as a client-side apply does"))
}

// twins are one object as its author wrote it, and as preadmit rendered or saved it.
type twins struct {
	cluster        *testcluster.Cluster
	counts         tally
	where          string
	source, edited object.Object
	edits          records
	// modes are the ways of applying that the edited object is meant for.
	modes []testcluster.Mode
	// writes are what another writer changes, besides the usual.
	writes []object.Edit
}

// result is what an apply left: the live object, or the server's refusal.
type result struct {
	live    object.Object
	refusal error
}

// needLives is false for an object that was dropped or moved and so has no twin in its place.
func (p twins) needLives(t *testing.T) bool {
	if p.edited != nil && (p.edited.Namespace() == "" || p.edited.Namespace() == p.source.Namespace()) {
		return true
	}
	p.counts["comparisons"]++
	dropsOrMoves := func(r record) bool { return r.Change == "drop" || r.Field == "metadata.namespace" }
	if slices.ContainsFunc(p.edits.where(mends), dropsOrMoves) {
		p.counts["mended"]++
	} else {
		p.counts.fault(t, "harmed", p.where, "dropped or moved")
	}
	return false
}

// compare counts one comparison, and reports whether later ones of the same life can still tell anything.
func (p twins) compare(t *testing.T, when string, native, got result) (goOn bool) {
	p.counts["comparisons"]++
	where := p.where + ", " + when
	if native.refusal != nil {
		p.counts["refused natively"]++
		return false
	}
	if got.refusal != nil {
		p.counts.fault(t, "harmed", where, got.refusal)
		return false
	}
	differences := liveDifferences(p.source, native.live, got.live)
	unmended := p.edits.where(mends).outside(differences)
	harmful := p.edits.by(rulesBeyondTheServer).outside(unmended)
	switch {
	case len(harmful) > 0:
		p.counts.fault(t, "harmed", where, harmful)
	case len(unmended) > 0:
		p.counts["beyond the server"]++
	case len(differences) > 0:
		p.counts["mended"]++
	}
	return len(harmful) == 0
}
