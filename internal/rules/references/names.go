package references

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var missingKey = &rule.Rule{
	ID:      "references/missing-key",
	Summary: "Warns of a key that a Pod reads and that the ConfigMap or Secret of the input lacks.",
	Reason: "A container does not start while a key of its env, or an item of a mounted volume, is missing. A subPath that names no key " +
		"is mounted as an empty folder. The keys of a Secret also come from an ExternalSecret or SealedSecret that lists them all. The rule is " +
		"silent for an optional reference, and for an object that is empty or marked for a controller to fill in.",
	Upstream: rule.KubernetesUpstream,
	Link:     kubernetesSource + "pkg/kubelet/kubelet_pods.go",
	WayOut:   "Correct the key's name, add the key, or mark the reference optional.",
	Phase:    rule.Judge,
	Kinds:    inventory.WorkloadKinds,
	Reads:    checks.KeyKinds,
	Run: whenComplete(func(pass *rule.Pass) {
		for _, reference := range inventory.ReferencesOf(pass.Object) {
			if reference.IsOptional {
				continue
			}
			for _, key := range reference.Keys {
				checks.WarnOfMissingKey(pass, reference.Target, key, "the container cannot start")
			}
			for _, path := range reference.SubPaths {
				namesKey := path.Text() != "." && !strings.Contains(path.Text(), "/") && !strings.HasPrefix(path.Text(), "..")
				if namesKey {
					checks.WarnOfMissingKey(pass, reference.Target, path, "an empty folder is mounted in place of the file")
				}
			}
		}
	}),
}

var nearName = &rule.Rule{
	ID:      "references/near-name",
	Summary: "Warns of a reference to an absent object, if an unused one has a similar name or a related kind.",
	Reason: "An absent object is often managed elsewhere, so that alone is not reported. But an unused one whose name differs by a " +
		"letter, a separator or kustomize's hash was probably meant. The rule follows a Pod's ConfigMaps, Secrets, claims and ServiceAccount; " +
		"the backends and certificates of Ingresses, routes and Gateways; a route's parents; an autoscaler's workload; a StatefulSet's " +
		"Service; and a binding's role and ServiceAccounts. It skips optional references, and objects that a custom resource names.",
	Upstream: rule.KubernetesUpstream,
	Link:     kubernetesSource + "pkg/kubelet/kubelet_pods.go",
	WayOut:   "Correct the name. kustomize adds its hash to a reference only if the generator has the same namespace as the workload.",
	Phase:    rule.Judge,
	Kinds:    inventory.ReferrerKinds,
	Reads:    slices.Concat(nameKinds, inventory.MakerKinds),
	Run:      whenComplete(checkNames),
}

var nameKinds = slices.Concat(inventory.ReferrerKinds, inventory.ReferredKinds, roleKinds)

// Within each of these lists, one kind is often written by mistake for another.
var (
	roleKinds   = []schema.GroupKind{inventory.Role, inventory.ClusterRole}
	scaledKinds = []schema.GroupKind{inventory.Deployment, inventory.StatefulSet, {Group: "argoproj.io", Kind: "Rollout"}}
)

func checkNames(pass *rule.Pass) {
	seen := map[inventory.Target]bool{}
	for _, reference := range inventory.ReferencesOf(pass.Object) {
		isChecked := !reference.MayBeAbsent && slices.Contains(nameKinds, reference.Kind)
		if !isChecked || seen[reference.Target] || checks.MayExist(pass, reference.Target) {
			continue
		}
		seen[reference.Target] = true
		for _, meant := range lookalikesOf(pass.Objects, reference.Target) {
			if isInUse(pass, use{meant, purposeOf(pass.Object, reference)}) {
				continue
			}
			absent := fmt.Sprintf("the input has no %s %q", reference.Kind.Kind, reference.Name)
			finding := rule.Warning("%s, but has %q; unless it exists elsewhere, the name is misspelled", absent, meant.Name)
			if meant.Kind != reference.Kind {
				finding = rule.Warning("%s, but has a %s of that name", absent, meant.Kind.Kind).WayOut("Correct the kind.")
			}
			checks.Report(pass, reference.At, finding, meant.Name)
			break
		}
	}
}

// lookalikesOf returns the objects that a reference may have meant: first those of the same name and a related kind, then those of a
// similar name.
func lookalikesOf(objects inventory.Inventory, target inventory.Target) []inventory.Target {
	var found []inventory.Target
	for _, siblings := range [][]schema.GroupKind{roleKinds, scaledKinds} {
		for _, kind := range siblings {
			if other := inventory.TargetAt(kind, target.Key); slices.Contains(siblings, target.Kind) && objects.Find(other) != nil {
				found = append(found, other)
			}
		}
	}
	for _, name := range objects.SimilarlyNamed(target) {
		found = append(found, inventory.TargetAt(target.Kind, inventory.Key{Namespace: target.Namespace, Name: name}))
	}
	return found
}

// purpose is what a reference uses an object for. An object that is used for one purpose may still have been meant for another:
// a ServiceAccount is both run as and bound to a role, and a Service both governs a StatefulSet and gets traffic.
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
