package apiserver

import (
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
)

// Mutator runs mutating admission on an update, under the version that is being emulated.
// isWritten says that old never went through admission. It changes neither object.
type Mutator func(way deploy.Strategy, merged, old map[string]any, isWritten bool) Mutation

// Mutation is what mutating admission makes of an update before it is validated.
type Mutation struct {
	// Object and Old are as the policies leave them, and nil if none changes either.
	Object, Old map[string]any
	// By names a policy that has changed one of them.
	By string
	// HoldsSecret says that a Secret's values may now be in any field.
	HoldsSecret bool
	// Unknown is a clause that names what may change the object and is not evaluated, or "".
	Unknown string
}

// onceMutated returns what is left of an update's refusals after mutating admission.
func (u *update) onceMutated(way deploy.Strategy, merged, old map[string]any, refusals []Refusal) []Refusal {
	var m Mutation
	mutate := func() { m = u.request.Mutate(way, merged, old, !u.old.isLive) }
	if _, isCustom := u.resource.(customStorage); isCustom {
		emulating(newestMinor, mutate)
	} else {
		mutate()
	}
	if m.Object != nil {
		stored, invalid, err := u.validate(way, m.Object, m.Old)
		switch left := u.explain(way, invalid, m.Old, stored); {
		case err != nil:
		case u.old.isLive && !m.HoldsSecret:
			refusals = left
		default:
			// An old object as written may be older than the policy.
			doubtOthers(refusals, left, m.By+" may change it first")
		}
	}
	for i, r := range refusals {
		if m.Unknown != "" && r.Conflict != nil {
			refusals[i].doubt(m.Unknown)
		}
	}
	return refusals
}

// doubtOthers doubts the refusals that another possible course of the update does not confirm.
func doubtOthers(refusals, confirmed []Refusal, because string) {
	for i, r := range refusals {
		if !slices.ContainsFunc(confirmed, func(other Refusal) bool { return other.field == r.field }) {
			refusals[i].doubt(because)
		}
	}
}
