package apiserver

import (
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
)

// Mutator runs mutating admission on an update, under the version that is being emulated.
// isWritten says that old is a manifest, which never went through admission. It changes neither object.
type Mutator func(strategy deploy.Strategy, merged, old map[string]any, isWritten bool) Mutation

// Mutation is what mutating admission makes of an update before it is validated.
type Mutation struct {
	// Object and Old are as the policies leave them, and nil if none changes either.
	Object, Old map[string]any
	// By names a policy that has changed one of them.
	By string
	// MayHaveSecret says that a Secret's values may have been copied into any field.
	MayHaveSecret bool
	// Certainty is doubtful if something that is not evaluated may change the object too.
	Certainty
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
	}
	return refusals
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
