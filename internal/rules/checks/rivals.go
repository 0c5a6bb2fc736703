package checks

import (
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// EarlierClaimant returns another object of the pass's kind that comes first in the input and claims the same thing, or nil.
// topic names the kind of claim, and claimOf returns false for an object that claims nothing.
func EarlierClaimant[K comparable](pass *rule.Pass, topic string, claimOf func(*manifest.Object) (K, bool)) *manifest.Object {
	own, claims := claimOf(pass.Object)
	if !claims || !argosync.IsApplied(pass.Object) {
		return nil
	}
	first := inventory.Memo(pass.Objects, topic, func() map[K]*manifest.Object {
		firsts := map[K]*manifest.Object{}
		for _, o := range pass.Objects.OfKind(pass.Object.Kind().GroupKind()) {
			if claim, claims := claimOf(o); claims && firsts[claim] == nil && argosync.IsApplied(o) {
				firsts[claim] = o
			}
		}
		return firsts
	})[own]
	if first == nil || first.Name() == pass.Object.Name() {
		return nil
	}
	return first
}
