// Package cilium holds the rules for Cilium's network policies.
package cilium

import (
	"embed"
	"slices"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "cilium", Examples: examples, Rules: []*rule.Rule{policy, names}}

const (
	upstream = "Cilium 1.18"
	source   = "https://github.com/cilium/cilium/blob/main/pkg/policy/api/rule_validation.go"

	specs = "spec specs[]"
	ports = "ingress[].toPorts[] egress[].toPorts[]"
)

var policyKinds = checks.KindsOf("cilium.io", "CiliumNetworkPolicy", "CiliumClusterwideNetworkPolicy")

var policy = &rule.Rule{
	ID:      "cilium/policy",
	Summary: "A network policy must be one that Cilium's agent accepts.",
	Reason: "No webhook checks a policy. One that the agent finds invalid is stored and Synced, and neither allows nor denies anything. " +
		"That is so for two kinds of peer in one rule, icmps beside toPorts, HTTP rules on a port that is not TCP, DNS rules with no port " +
		"or on ingress, an invalid CIDR, and a policy with no rule.",
	Upstream: upstream,
	Link:     source,
	WayOut:   "Correct the rule. Each kind of peer needs a list item of its own.",
	Phase:    rule.Judge,
	Kinds:    policyKinds,
	Run: checks.Conditions{Below: specs, Outcome: checks.Fails("Cilium does not enforce the policy"), Rows: []checks.Condition{
		{
			AnyOf: "ingress ingressDeny egress egressDeny", Outcome: checks.Warns("the policy denies nothing"),
			WayOut: "To deny all, give one empty rule, as in ingress: [{}].",
		},
		{OneOf: "endpointSelector nodeSelector"},
		{At: "ingress[] ingressDeny[]", AtMostOne: "fromEndpoints fromCIDR fromCIDRSet fromEntities fromNodes fromGroups"},
		{At: "egress[] egressDeny[]", AtMostOne: "toEndpoints toCIDR toCIDRSet toEntities toServices toFQDNs toNodes toGroups"},
		{At: "ingress[] ingressDeny[] egress[] egressDeny[]", AtMostOne: "toPorts icmps"},
		{At: "egress[].toFQDNs[]", AtMostOne: "matchName matchPattern"},
		{At: "ingress[].toPorts[]", Forbids: "rules.dns"},
		{At: "egress[].toPorts[]", If: "rules.dns", Needs: "ports"},
		{At: ports, AtMostOne: "rules.http rules.dns"},
		{At: ports, If: "rules.http ports[].protocol=UDP|ANY|SCTP", Says: "there are HTTP rules for a port that is not TCP"},
		{At: ports, If: "rules.http ports !ports[].protocol", Says: "there are HTTP rules for a port that does not state the protocol TCP"},
		{At: checks.Each(ports, "rules.http[].path rules.http[].method"), Valid: checks.IsRegexp},
		{At: checks.Each("ingress[] ingressDeny[] egress[] egressDeny[]", "fromCIDR[] toCIDR[]"), Valid: checks.IsCIDR},
	}}.Run,
}

var names = &rule.Rule{
	ID:      "cilium/fqdn",
	Summary: "In plan, warns of toFQDNs where no policy sends DNS through Cilium's proxy.",
	Reason: "Cilium learns the addresses of a name only from the lookups that a rules.dns lets through its proxy. Without one, toFQDNs " +
		"allows nothing. Any such rule in the namespace, or in a cluster-wide policy, counts.",
	Upstream: upstream,
	Link:     "https://github.com/cilium/cilium/blob/main/Documentation/security/dns.rst",
	WayOut:   `Allow port 53 to the cluster's DNS with rules: {dns: [{matchPattern: "*"}]}.`,
	Phase:    rule.Judge,
	Kinds:    policyKinds,
	Reads:    policyKinds,
	Run: func(pass *rule.Pass) {
		wanted := pass.Get().Select("spec.egress[].toFQDNs[]", "specs[].egress[].toFQDNs[]")
		namespace := pass.Object.LiveNamespace()
		if len(wanted) == 0 || !pass.App.IsPlanned() || checks.IsHidden(pass, inventory.Key{Namespace: namespace}) {
			return
		}
		if pass.Object.Kind().GroupKind() == policyKinds[1] {
			namespace = ""
		}
		hasProxy := inventory.Memo(pass.Objects, "DNS rules in "+namespace, func() bool {
			policies := append(checks.InNamespace(pass, policyKinds[0], namespace), checks.InNamespace(pass, policyKinds[1], "")...)
			return slices.ContainsFunc(policies, func(o *manifest.Object) bool {
				return len(o.Get().Select("spec.egress[].toPorts[].rules.dns[]", "specs[].egress[].toPorts[].rules.dns[]")) > 0
			})
		})
		if !hasProxy {
			pass.Report(wanted[0], rule.Warning("no policy of any app has a DNS rule for these Pods, so unless one exists elsewhere "+
				"toFQDNs allows nothing"))
		}
	},
}
