package apiserver

import (
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Mutator runs mutating admission under the version that is being emulated. old is nil for a create.
// isWritten says that old is a manifest, which never went through admission. It changes neither object.
type Mutator func(strategy deploy.Strategy, merged, old map[string]any, isWritten bool) Mutation

// Mutation is what mutating admission makes of a request before it is validated.
type Mutation struct {
	// Object and Old are as the policies leave them, and nil if none changes either.
	Object, Old map[string]any
	// By names a policy that has changed one of them.
	By string
	// MayHaveSecret says that a Secret's values may have been copied into any field.
	MayHaveSecret bool
	// MayComplete names a webhook or policy for this very kind that is not evaluated, or is "".
	MayComplete string
	// Certainty is doubtful if something that is not evaluated may change the object too.
	Certainty
}

// OnceMutated returns what is left of the refusals of a create after mutating admission, which the server runs before it validates.
func (k *Kind) OnceMutated(request Request, refusals []Refusal) []Refusal {
	var m Mutation
	Emulate(newestMinor, func() { m = request.Mutate(request.Strategy, request.Object, nil, false) })
	left := refusals
	if m.Object != nil {
		left = k.Judge(Request{Object: m.Object, Namespace: request.Namespace}).Refusals
	}
	var kept []Refusal
	for _, r := range refusals {
		_, isStated := r.Path.In(request.Object)
		switch {
		case r.errorType == "" || r.Unless&ClientSide != 0: // It is refused before admission.
		case !refusesAt(left, r):
			continue
		case !isStated && m.MayComplete != "":
			r.Doubtful = true
			r.Message += " (not certain, since " + m.MayComplete + " may fill it in)"
		case m.MayComplete != "" && request.Strategy != deploy.ServerSide && mayBeCoerced(request.Object, r.Path):
			r.Doubtful = true
			r.Message += " (not certain, since " + m.MayComplete + " may turn it into text)"
		}
		kept = append(kept, r)
	}
	return kept
}

// onceMutated returns what is left of an update's refusals after mutating admission.
func (u *update) onceMutated(strategy deploy.Strategy, merged, old map[string]any, refusals []Refusal) []Refusal {
	var m Mutation
	mutate := func() { m = u.request.Mutate(strategy, merged, old, !u.old.isLive) }
	if u.isCustom() { // The update of a built-in kind runs within Emulate already.
		Emulate(newestMinor, mutate)
	} else {
		mutate()
	}
	if m.Object != nil {
		stored, invalid, err := u.validate(strategy, m.Object, m.Old)
		switch left := u.explain(strategy, invalid, m.Old, stored); {
		case err != nil:
		case u.old.isLive && !m.MayHaveSecret:
			refusals = left
		default:
			// An old object as written may be older than the policy.
			doubtOthers(refusals, left, m.By+" may change it first")
		}
	}
	for i, r := range refusals {
		if r.Conflict != nil {
			refusals[i].AddDoubt(m.Doubt)
		}
		if m.MayComplete != "" && strategy != deploy.ServerSide && mayBeCoerced(merged, r.Path) {
			refusals[i].AddDoubt(m.MayComplete + " may turn it into text")
		}
	}
	return refusals
}

// mayBeCoerced is true of a number or boolean among a PrometheusRule's labels or annotations.
// kube-prometheus-stack installs a webhook that turns it into text. No other common webhook mends a wrong type.
func mayBeCoerced(object map[string]any, path manifest.Path) bool {
	if object["kind"] != "PrometheusRule" || !path.Under("spec", "groups") {
		return false
	}
	switch value, _ := path.In(object); value.(type) {
	case bool, int64, float64:
		parent := path[len(path)-2].Key
		return parent == "labels" || parent == "annotations"
	}
	return false
}

// doubtOthers doubts the refusals that do not recur under other assumptions. The reason may be "".
func doubtOthers(refusals, confirmed []Refusal, reason string) {
	for i, r := range refusals {
		if !slices.ContainsFunc(confirmed, func(other Refusal) bool { return other.field == r.field }) {
			refusals[i].Doubtful = true
			refusals[i].AddDoubt(reason)
		}
	}
}
