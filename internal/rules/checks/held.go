package checks

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Held returns the objects of a kind that the cluster is known to hold.
func Held(pass *rule.Pass, kind schema.GroupKind) inventory.Inventory {
	if len(pass.Settings.Cluster) == 0 {
		return nothing
	}
	type heldKind struct {
		held *state.Held
		kind schema.GroupKind
	}
	return inventory.Memo(pass.Objects, heldKind{pass.Cluster.Held, kind}, func() inventory.Inventory {
		objects, err := pass.Cluster.Held.OfKind(kind)
		if err != nil {
			pass.Abort(err)
		}
		return inventory.New(objects)
	})
}

var nothing = inventory.New(nil)

// MayExist reports whether the input or the cluster has an object, or something that makes it.
// For a Secret, the rule must read the [inventory.SecretMakerKinds].
func MayExist(pass *rule.Pass, target inventory.Target) bool {
	if pass.Objects.MayHold(target) || Held(pass, target.Kind).MayHold(target) {
		return true
	}
	if target.Kind != inventory.Secret {
		return false
	}
	makers := pass.Objects.SecretMakers()
	return len(makers[target.Key])+len(makers[inventory.Key{Name: target.Name}]) > 0
}

// InNamespace returns the objects of a kind, of the input and then of the cluster, that may be in a namespace.
func InNamespace(pass *rule.Pass, kind schema.GroupKind, namespace string) []*manifest.Object {
	return append(pass.Objects.MayBeIn(kind, namespace), Held(pass, kind).MayBeIn(kind, namespace)...)
}
