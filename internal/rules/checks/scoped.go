package checks

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// KindPair is a namespaced kind and its cluster-wide twin, such as Issuer and ClusterIssuer.
type KindPair struct{ Namespaced, ClusterWide schema.GroupKind }

// Kinds lists both.
func (p KindPair) Kinds() []schema.GroupKind { return []schema.GroupKind{p.Namespaced, p.ClusterWide} }

// Find returns the object of the input that a name and kind lead to, or nil. No kind means the namespaced one.
func (p KindPair) Find(pass *rule.Pass, name, kind string) *manifest.Object {
	switch kind {
	case "", p.Namespaced.Kind:
		return pass.Objects.LookUp(p.Namespaced, pass.Object.LiveNamespace(), name)
	case p.ClusterWide.Kind:
		return pass.Objects.LookUpAnywhere(p.ClusterWide, name)
	}
	return nil
}

// CheckReference warns of a name that leads nowhere, if the input has it as the other kind or has nearly that name.
func (p KindPair) CheckReference(pass *rule.Pass, name manifest.Field, kind, consequence string) {
	target, twin := inventory.Target{Kind: p.Namespaced, Key: inventory.Key{Namespace: pass.Object.LiveNamespace(), Name: name.Text()}}, p.ClusterWide
	if kind == p.ClusterWide.Kind {
		target.Kind, target.Namespace, twin = p.ClusterWide, "", p.Namespaced
	} else if kind != "" && kind != p.Namespaced.Kind {
		return
	}
	if target.Name == "" || MayExist(pass, target) {
		return
	}
	if p.Find(pass, target.Name, twin.Kind) != nil {
		Report(pass, name, rule.Warning("this asks for the %s %q, but the one of the input is of the kind %s, so %s", target.Kind.Kind, target.Name, twin.Kind, consequence).
			WayOut("Ask for the kind %s.", twin.Kind))
		return
	}
	var near []*manifest.Object
	if target.Kind == p.ClusterWide {
		near = pass.Objects.NearlyNamedInCluster(target.Kind, target.Name)
	} else {
		near = pass.Objects.NearlyNamed(target)
	}
	if len(near) > 0 {
		Report(pass, name, rule.Warning("the input has no %s %q, but has %q; unless it exists elsewhere, %s", target.Kind.Kind, target.Name, near[0].Name(), consequence))
	}
}
