package references

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var nearName = &rule.Rule{
	ID:      "references/near-name",
	Summary: "Warns of a reference to an absent object, when an unused one of the input is one slip off in name or kind.",
	Reason: "An absent object is often managed elsewhere, so that alone is not reported. But one that nothing refers to, and whose name differs by a letter, " +
		"a separator or the hash that kustomize adds, was probably meant. The rule follows a Pod's ConfigMaps, Secrets, claims and ServiceAccount, " +
		"the backends and certificates of Ingresses, routes and Gateways, a route's parents, an autoscaler's workload, a StatefulSet's Service, and a binding's role and ServiceAccounts. " +
		"It is silent for a reference that is marked optional, and when a custom resource names the other object.",
	Upstream: rule.KubernetesUpstream,
	Link:     kubernetesSource + "pkg/kubelet/kubelet_pods.go",
	WayOut:   "Correct the name. kustomize adds its hash to a reference only if the generator has the same namespace as the workload.",
	Phase:    rule.Judge,
	Kinds:    inventory.ReferrerKinds,
	Reads:    nameKinds,
	Run:      whenWhole(checkNames),
}

var nameKinds = slices.Concat(inventory.ReferrerKinds, inventory.ReferredKinds, inventory.SecretMakerKinds, roleKinds)

// Within each of these lists one kind is easily written for another.
var (
	roleKinds   = []schema.GroupKind{inventory.Role, inventory.ClusterRole}
	scaledKinds = []schema.GroupKind{inventory.Deployment, inventory.StatefulSet, {Group: "argoproj.io", Kind: "Rollout"}}
)

func checkNames(pass *rule.Pass) {
	seen := map[inventory.Target]bool{}
	for _, reference := range inventory.ReferencesOf(pass.Object) {
		if reference.MayBeAbsent || seen[reference.Target] || !slices.Contains(nameKinds, reference.Kind) || checks.MayExist(pass, reference.Target) {
			continue
		}
		seen[reference.Target] = true
		for _, meant := range lookalikesOf(pass.Objects, reference.Target) {
			if isInUse(pass, use{meant, purposeOf(pass.Object, reference)}) {
				continue
			}
			const absent = "the input has no %s %q, but has "
			finding := rule.Warning(absent+"%q; unless it exists elsewhere, the name is misspelled", reference.Kind.Kind, reference.Name, meant.Name)
			if meant.Kind != reference.Kind {
				finding = rule.Warning(absent+"a %s of that name", reference.Kind.Kind, reference.Name, meant.Kind.Kind).WayOut("Correct the kind.")
			}
			checks.Report(pass, reference.At, finding, meant.Name)
			break
		}
	}
}

// lookalikesOf returns what the input has with a target's name and a sibling kind, and then with nearly its name.
func lookalikesOf(objects inventory.Inventory, target inventory.Target) []inventory.Target {
	var found []inventory.Target
	for _, siblings := range [][]schema.GroupKind{roleKinds, scaledKinds} {
		for _, kind := range siblings {
			if other := inventory.TargetAt(kind, target.Key); slices.Contains(siblings, target.Kind) && objects.Find(other) != nil {
				found = append(found, other)
			}
		}
	}
	for _, near := range objects.NearlyNamed(target) {
		if near.Kind().GroupKind() == target.Kind {
			found = append(found, inventory.TargetOf(near))
		} else {
			found = append(found, inventory.Target{Kind: target.Kind, Key: inventory.SecretMadeBy(near)})
		}
	}
	return found
}

// purpose keeps apart the references that an object is expected to have one each of:
// a ServiceAccount is both run as and bound, and a Service both governs a StatefulSet and is routed to.
type purpose uint8

const (
	toConsume purpose = iota
	toBind
	toGovern
)

func purposeOf(o *manifest.Object, reference inventory.Reference) purpose {
	switch kind := o.Kind().GroupKind(); {
	case slices.Contains(inventory.BindingKinds, kind):
		return toBind
	case kind == inventory.StatefulSet && reference.Kind == inventory.Service:
		return toGovern
	}
	return toConsume
}

type use struct {
	target  inventory.Target
	purpose purpose
}

func isInUse(pass *rule.Pass, wanted use) bool {
	uses := inventory.Memo(pass.Objects, "all references", func() map[use]bool {
		uses := map[use]bool{}
		for _, kind := range inventory.ReferrerKinds {
			for _, o := range pass.Objects.OfKind(kind) {
				for _, reference := range inventory.ReferencesOf(o) {
					uses[use{reference.Target, purposeOf(o, reference)}] = true
				}
			}
		}
		return uses
	})
	return uses[wanted] || (wanted.purpose == toConsume && pass.Objects.IsMentioned(wanted.target))
}
