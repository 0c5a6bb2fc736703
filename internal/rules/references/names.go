package references

import (
	"slices"

	"github.com/preadmit/preadmit/internal/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rule"
	"github.com/preadmit/preadmit/internal/rules/operator"
)

var nearName = &rule.Rule{
	ID:      "references/near-name",
	Summary: "Warns of a reference to an absent object, when an unused one of the input has nearly that name.",
	Reason: "An absent object is often managed elsewhere, so that alone is not reported. But one that nothing refers to, and whose name differs by a letter, " +
		"a separator or the hash that kustomize adds, was probably meant. The rule follows a Pod's ConfigMaps, Secrets, claims and ServiceAccount, " +
		"the backends and certificates of Ingresses, routes and Gateways, a route's parents, and an autoscaler's workload.",
	Upstream: rule.KubernetesUpstream,
	Link:     kubernetesSource + "pkg/kubelet/kubelet_pods.go",
	WayOut:   "Correct the name. kustomize adds its hash to a reference only if the generator has the same namespace as the workload.",
	Phase:    rule.Judge,
	Kinds:    inventory.ReferrerKinds,
	Reads:    nameKinds,
	Run:      whenWhole(checkNames),
}

var nameKinds = slices.Concat(inventory.ReferrerKinds, inventory.ReferredKinds, inventory.SecretMakerKinds)

func checkNames(pass *rule.Pass) {
	seen := map[inventory.Target]bool{}
	for _, reference := range inventory.ReferencesOf(pass.Object) {
		if seen[reference.Target] || !slices.Contains(nameKinds, reference.Kind) || operator.MayExist(pass, reference.Target) {
			continue
		}
		seen[reference.Target] = true
		for _, near := range pass.Objects.NearlyNamed(reference.Target) {
			if meant := nameGivenBy(near, reference); !isReferredTo(pass, meant) {
				operator.Report(pass, reference.At, rule.Warning("the input has no %s %q, but has %q, which nothing in it uses", reference.Kind.Kind, reference.Name, meant.Name), meant.Name)
				break
			}
		}
	}
}

// nameGivenBy returns the object, or the Secret that it makes.
func nameGivenBy(o *manifest.Object, reference inventory.Reference) inventory.Target {
	if o.Kind().GroupKind() != reference.Kind {
		return inventory.Target{Kind: reference.Kind, Key: inventory.SecretMadeBy(o)}
	}
	return inventory.TargetOf(o)
}

func isReferredTo(pass *rule.Pass, target inventory.Target) bool {
	return inventory.Memo(pass.Objects, "all references", func() map[inventory.Target]bool {
		targets := map[inventory.Target]bool{}
		for _, kind := range inventory.ReferrerKinds {
			for _, o := range pass.Objects.OfKind(kind) {
				for _, reference := range inventory.ReferencesOf(o) {
					targets[reference.Target] = true
				}
			}
		}
		return targets
	})[target]
}
