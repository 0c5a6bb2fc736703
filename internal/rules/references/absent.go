package references

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var removed = &rule.Rule{
	ID:      "references/removed",
	Summary: "With plan --base, warns of a reference to an object that the change takes away.",
	Reason: "Running Pods keep working, so the break shows only when the object is pruned and a Pod restarts. The object counts as taken " +
		"away if the base has it, or something that makes it such as an ExternalSecret or Certificate, and no app has either now. The rule " +
		"follows the same references as references/near-name. It is silent if an app that was not rendered may have the object.",
	Upstream: rule.KubernetesUpstream,
	Link:     kubernetesSource + "pkg/kubelet/kubelet_pods.go",
	WayOut:   "Keep the object, or change the reference too.",
	Phase:    rule.Judge,
	Kinds:    inventory.ReferrerKinds,
	Reads:    checks.LookupKinds,
	Run:      reportAbsences(checks.WasRemoved),
}

var nearName = &rule.Rule{
	ID:      "references/near-name",
	Summary: "Warns of a reference to an absent object, if an unused one has a similar name or a related kind.",
	Reason: "An absent object is often managed elsewhere. But an unused one whose name differs by a " +
		"letter, a separator or kustomize's hash was probably meant. The rule follows a Pod's ConfigMaps, Secrets, claims and ServiceAccount; " +
		"the backends and certificates of Ingresses, routes and Gateways; a route's parents; an autoscaler's workload; a StatefulSet's " +
		"Service; and a binding's role and ServiceAccounts. It skips optional references, and objects that a custom resource names.",
	Upstream: rule.KubernetesUpstream,
	Link:     kubernetesSource + "pkg/kubelet/kubelet_pods.go",
	WayOut:   "Correct the name. kustomize adds its hash to a reference only if the generator has the same namespace as the workload.",
	Phase:    rule.Judge,
	Kinds:    inventory.ReferrerKinds,
	Reads:    checks.LookupKinds,
	Run:      reportAbsences(checks.HasLookalike),
}

var unmade = &rule.Rule{
	ID:      "references/unmade",
	Summary: "In plan, warns of a needed object that no app has and nothing makes.",
	Reason: "plan sees every app of the cluster, and knows what operators make. The rule is silent on any sign that the object comes from " +
		"elsewhere: an app of that namespace that was not rendered, a custom resource there that preadmit does not know, a role that may " +
		"create the kind, or the same reference in the base. A Secret is reported only if nearly all the cluster's others come from manifests.",
	Upstream: rule.KubernetesUpstream,
	Link:     kubernetesSource + "pkg/kubelet/kubelet_pods.go",
	WayOut:   "Correct the name or the namespace, or add the object.",
	Phase:    rule.Judge,
	Kinds:    inventory.ReferrerKinds,
	Reads:    checks.LookupKinds,
	Run:      reportAbsences(checks.IsUnmade),
}

type absent struct {
	checks.Absence
	consequence string
}

// reportAbsences reports those with one kind of evidence. The three rules share the work.
func reportAbsences(evidence checks.Evidence) func(*rule.Pass) {
	return whenComplete(func(pass *rule.Pass) {
		for _, one := range rule.Once(pass, func() []absent { return absencesOf(pass) }) {
			if one.Evidence == evidence {
				one.Report(pass, one.consequence)
			}
		}
	})
}

func absencesOf(pass *rule.Pass) (found []absent) {
	isSaid := map[inventory.Target]bool{}
	for _, reference := range inventory.ReferencesOf(pass.Object) {
		if isSaid[reference.Target] || !slices.Contains(checks.LookupKinds, reference.Kind) {
			continue
		}
		if absence := checks.AbsenceOf(pass, reference); absence.Evidence != checks.NoEvidence {
			found = append(found, absent{absence, consequenceOf(pass.Object, reference)})
			isSaid[reference.Target] = true
		}
	}
	return found
}

func consequenceOf(o *manifest.Object, reference inventory.Reference) string {
	switch kind := o.Kind().GroupKind(); {
	case slices.Contains(inventory.BindingKinds, kind):
		return "the binding grants nothing by it"
	case kind == inventory.Autoscaler || kind == inventory.ScaledObject:
		return "nothing is scaled"
	case reference.Kind == inventory.Gateway:
		return "the route gets no traffic from it"
	case !inventory.IsWorkload(o) && reference.Kind == inventory.Secret:
		return "this certificate is not served"
	case !inventory.IsWorkload(o):
		return "requests to it fail"
	case reference.Kind == inventory.Service:
		return "the Pods have no DNS names"
	case reference.IsOptional:
		return "the Pods go without it"
	}
	return "new Pods cannot start"
}

func kindOf(group, kind string) schema.GroupKind { return schema.GroupKind{Group: group, Kind: kind} }

var (
	ingressClass  = kindOf(inventory.Ingress.Group, "IngressClass")
	priorityClass = kindOf("scheduling.k8s.io", "PriorityClass")
)

var otherLinks = checks.LinkRule(rule.Rule{
	ID:      "references/links",
	Summary: "Warns of a class, a webhook's Service or an OpenShift Route's Service that will not be there.",
	Reason: "These are admitted whether or not what they name exists. A webhook with no Service can block every request that it matches, " +
		"and a claim with no StorageClass stays Pending.",
	Upstream: rule.KubernetesUpstream,
	Link:     kubernetesSource + "staging/src/k8s.io/apiserver/pkg/util/webhook/client.go",
	Kinds: []schema.GroupKind{
		inventory.Ingress, inventory.Gateway, inventory.Claim, inventory.Deployment, inventory.StatefulSet, kindOf("apps", "DaemonSet"),
		kindOf("route.openshift.io", "Route"),
		kindOf("admissionregistration.k8s.io", "ValidatingWebhookConfiguration"),
		kindOf("admissionregistration.k8s.io", "MutatingWebhookConfiguration"),
	},
},
	checks.Link{Kind: "Ingress", At: "spec.ingressClassName", To: ingressClass, Then: "no controller serves the Ingress"},
	checks.Link{Kind: "Gateway", At: "spec.gatewayClassName", To: kindOf(inventory.GatewayGroup, "GatewayClass"), Then: "nothing serves it"},
	checks.Link{
		At: "spec.storageClassName spec.volumeClaimTemplates[].spec.storageClassName",
		To: inventory.StorageClass, Then: "a new claim stays Pending",
	},
	checks.Link{At: "spec.template.spec.priorityClassName", To: priorityClass, Then: "new Pods are refused"},
	checks.Link{Kind: "Route", At: "spec.to spec.alternateBackends[]", To: inventory.Service, Then: "requests to it fail"},
	checks.Link{At: "webhooks[].clientConfig.service", To: inventory.Service, Port: "port", Then: "the webhook cannot be called"},
)
