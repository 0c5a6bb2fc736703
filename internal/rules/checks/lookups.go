package checks

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Live returns the objects of a kind that the setting cluster shows to exist.
func Live(pass *rule.Pass, kind schema.GroupKind) inventory.Inventory {
	if len(pass.Settings.Cluster) == 0 {
		return nothing
	}
	type liveKind struct {
		cluster state.Store
		kind    schema.GroupKind
	}
	return inventory.Memo(pass.Objects, liveKind{pass.Cluster.Live, kind}, func() inventory.Inventory {
		objects, err := pass.Cluster.Live.List(kind)
		if err != nil {
			pass.Abort(err)
		}
		return inventory.New(objects)
	})
}

var nothing = inventory.New(nil)

// MayExist reports whether the input or the cluster has an object, or something that makes it.
// The rule must read the [inventory.KindsThatMake] it.
func MayExist(pass *rule.Pass, target inventory.Target) bool {
	return isProvided(pass.Objects, target) || Live(pass, target.Kind).MayHave(target)
}

// InNamespace returns the objects of a kind, of the input and then of the cluster, that may be in a namespace.
func InNamespace(pass *rule.Pass, kind schema.GroupKind, namespace string) []*manifest.Object {
	return append(pass.Objects.MayBeIn(kind, namespace), Live(pass, kind).MayBeIn(kind, namespace)...)
}

// KindPair is a namespaced kind and its cluster-scoped counterpart, such as Issuer and ClusterIssuer.
type KindPair struct{ Namespaced, ClusterScoped schema.GroupKind }

// Kinds lists both.
func (p KindPair) Kinds() []schema.GroupKind {
	return []schema.GroupKind{p.Namespaced, p.ClusterScoped}
}

// Find returns the object of the input that a reference names, or nil. An empty kind means the namespaced one.
func (p KindPair) Find(pass *rule.Pass, name, kind string) *manifest.Object {
	if target, isOfPair := p.target(pass, name, kind); isOfPair {
		return pass.Objects.Find(target)
	}
	return nil
}

func (p KindPair) target(pass *rule.Pass, name, kind string) (target inventory.Target, isOfPair bool) {
	key := inventory.Key{Namespace: pass.Object.LiveNamespace(), Name: name}
	if kind == p.ClusterScoped.Kind {
		return inventory.TargetAt(p.ClusterScoped, key), true
	}
	return inventory.TargetAt(p.Namespaced, key), kind == "" || kind == p.Namespaced.Kind
}

// CheckReference warns of a reference that leads nowhere; see [AbsenceOf]. The rule must read the [LookupKinds].
func (p KindPair) CheckReference(pass *rule.Pass, name manifest.Field, kind, consequence string) {
	if target, isOfPair := p.target(pass, name.Text(), kind); isOfPair {
		if absence := AbsenceOf(pass, inventory.Reference{Target: target, At: name}, p.Kinds()...); absence.Evidence != NoEvidence {
			absence.Report(pass, consequence)
		}
	}
}

// EarlierWithSame returns an earlier object of the same kind that claims the same thing as the pass's object, such as one Secret.
// claimOf returns false for an object that claims nothing. topic names the index, and must be unique to the caller.
func EarlierWithSame[K comparable](pass *rule.Pass, topic string, claimOf func(*manifest.Object) (K, bool)) *manifest.Object {
	own, claims := claimOf(pass.Object)
	if !claims || !pass.Schedule(pass.Object).IsApplied {
		return nil
	}
	first := inventory.Memo(pass.Objects, topic, func() map[K]*manifest.Object {
		firsts := map[K]*manifest.Object{}
		for _, o := range pass.Objects.OfKind(pass.Object.Kind().GroupKind()) {
			if claim, claims := claimOf(o); claims && firsts[claim] == nil && pass.Schedule(o).IsApplied {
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

// tracker is a deployer that may know an app's objects by a label.
type tracker interface {
	TrackingLabel() string
	Excludes(kind schema.GroupKind) bool
}

// PruningLabel returns the label that makes the deployer prune an object of a kind if an operator copies it there, or "".
func PruningLabel(pass *rule.Pass, kind schema.GroupKind) string {
	if deployer, tracks := pass.App.Deployer.(tracker); tracks && !deployer.Excludes(kind) {
		return deployer.TrackingLabel()
	}
	return ""
}
