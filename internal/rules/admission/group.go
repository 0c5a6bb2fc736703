// Package admission reports what the plugins, policies and quotas of a cluster make of a valid object and of its Pods.
package admission

import (
	"embed"
	"slices"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/admission"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules, in the order in which the server comes to them.
var Group = &rule.Group{
	Name:     "admission",
	Examples: examples,
	Rules: []*rule.Rule{
		priorityClass, runtimeClass, mutatingPolicy, serverWarnings, limitRange, podSecurity, validatingPolicy,
		kyvernoPolicy, kyvernoAudit, quota, notEvaluated,
	},
}

// ofChain completes a rule that reads the chain. It names no kinds, so that no object is kept in memory for its sake.
func ofChain(r rule.Rule) *rule.Rule {
	if r.Upstream == "" {
		r.Upstream, r.Link = rule.KubernetesUpstream, rule.KubernetesSource+r.Link
	}
	r.Phase = rule.Judge
	r.Reads = slices.Concat(admission.Kinds, r.Reads)
	return &r
}

var priorityClass = ofChain(rule.Rule{
	ID:      "admission/priority-class",
	Summary: "A Pod's PriorityClass must exist, and agree with the priority that the Pod states.",
	Reason: "A workload is admitted whatever class it names, and then gets no Pod. Only a snapshot shows that a class is missing. " +
		"A second class with globalDefault is refused.",
	Link:   "plugin/pkg/admission/priority/admission.go",
	WayOut: "Name a class that the cluster has, or add the class. Leave priority and preemptionPolicy to it.",
	Run:    reporting(admission.Priority),
})

var runtimeClass = ofChain(rule.Rule{
	ID:      "admission/runtime-class",
	Summary: "A Pod's RuntimeClass must exist, and agree with the Pod's overhead and node selector.",
	Reason:  "A workload is admitted whatever class it names, and then gets no Pod. Only a snapshot shows that a class is missing.",
	Link:    "plugin/pkg/admission/runtimeclass/admission.go",
	WayOut:  "Name a class that the cluster has, or add the class. Leave overhead to it.",
	Run:     reporting(admission.RuntimeClass),
})

var mutatingPolicy = ofChain(rule.Rule{
	ID:      "admission/mutating-policy",
	Summary: "A MutatingAdmissionPolicy must not fail on the object, or leave it invalid.",
	Reason:  "The later steps judge the object as the policies have changed it. Those changes are never written into the manifest.",
	Link:    "staging/src/k8s.io/apiserver/pkg/admission/plugin/policy/mutating/dispatcher.go",
	WayOut:  "Give the object what the policy expects, or mend the policy.",
	Run:     reporting(admission.MutatingPolicy),
})

var limitRange = ofChain(rule.Rule{
	ID:      "admission/limit-range",
	Summary: "Pods and claims must keep within the LimitRanges of their namespace.",
	Reason: "A workload is admitted whatever its resources are, and then gets no Pod. A default limit below a stated request also makes " +
		"the Pod invalid.",
	Link:   "plugin/pkg/admission/limitranger/admission.go",
	WayOut: "State requests and limits within the range, or widen the LimitRange.",
	Run:    reporting(admission.LimitRange),
})

var podSecurity = ofChain(rule.Rule{
	ID:      "admission/pod-security",
	Summary: "Pods must meet the Pod Security level that their namespace enforces.",
	Reason: "A workload is admitted whatever its Pods may do, and then gets no Pod. The level is that of the Namespace's label, or else " +
		"podSecurity. A level that only warns gives a warning.",
	Link:   "staging/src/k8s.io/pod-security-admission/admission/admission.go",
	WayOut: "Change the field, or set the Namespace's label pod-security.kubernetes.io/enforce to a level that allows it.",
	Run:    reporting(admission.PodSecurity),
})

var validatingPolicy = ofChain(rule.Rule{
	ID:      "admission/validating-policy",
	Summary: "An object and its Pods must pass each ValidatingAdmissionPolicy that is bound to them.",
	Reason: "A binding with the action Deny refuses the request, and one with Warn gives a warning. A policy on Pods lets the workload " +
		"in, which then gets no Pod.",
	Link:   "staging/src/k8s.io/apiserver/pkg/admission/plugin/policy/validating/dispatcher.go",
	WayOut: "Change the object as the policy asks, or have it left out of the binding.",
	Run:    reporting(admission.ValidatingPolicy),
})

const (
	kyvernoUpstream = "Kyverno 1.19"
	kyvernoSource   = "https://github.com/kyverno/kyverno/blob/v1.19.0/"
)

var kyvernoPolicy = ofChain(rule.Rule{
	ID:      "admission/kyverno",
	Summary: "An object and its Pods must pass each policy of Kyverno that enforces.",
	Reason: "Kyverno's mutating policies run first. A policy on Pods also refuses their workloads, through autogen. " +
		"A ClusterPolicy or Policy is evaluated only with the kyverno program on PATH.",
	Upstream: kyvernoUpstream,
	Link:     kyvernoSource + "pkg/webhooks/resource/vpol/handler.go",
	WayOut:   "Change the object as the policy asks, or add a PolicyException for it and its Pods.",
	Run:      reporting(admission.Kyverno),
})

var kyvernoAudit = ofChain(rule.Rule{
	ID:       "admission/kyverno-audit",
	Summary:  "Warn of an object that breaks a policy of Kyverno that only audits or warns.",
	Reason:   "The object is admitted, and shows in Kyverno's reports. It is refused once the policy enforces.",
	Upstream: kyvernoUpstream,
	Link:     kyvernoSource + "pkg/webhooks/resource/vpol/handler.go",
	WayOut:   "Change the object as the policy asks, or add a PolicyException for it. To leave audits to Kyverno, disable this rule.",
	Run:      reporting(admission.KyvernoAudit),
})

var quota = ofChain(rule.Rule{
	ID:      "admission/quota",
	Summary: "An object and its Pods must fit the ResourceQuotas of their namespace.",
	Reason: "A quota on CPU or memory refuses a Pod in which any container, init containers too, states no amount. What cannot fit an " +
		"empty namespace is an error. Replicas and objects that pass a quota only together are a warning.",
	Link:   "staging/src/k8s.io/apiserver/pkg/admission/plugin/resourcequota/controller.go",
	WayOut: "State the amounts that the quota counts, or add a LimitRange with defaults. If they do not fit, lower them or raise the quota.",
	Reads:  talliedKinds,
	Run: func(pass *rule.Pass) {
		report(pass, admission.Quota)
		reportTally(pass)
	},
})

var notEvaluated = ofChain(rule.Rule{
	ID:      "admission/not-evaluated",
	Summary: "Name the webhooks and policies that may refuse an object, and whose answer is not known.",
	Reason: "A webhook is never called, and a Gatekeeper constraint is not run. A policy may need the requester, a registry or a live call, " +
		"or a Namespace or parameter that is not at hand.",
	Link: "pkg/kubeapiserver/options/plugins.go",
	WayOut: "A snapshot given as cluster has the Namespaces and parameters. For the rest, ask the cluster with kubectl apply " +
		"--dry-run=server.",
	Facts: finding.NotEvaluated,
	Run:   reportNotEvaluated,
})

var serverWarnings = &rule.Rule{
	ID:      "admission/server-warnings",
	Summary: "Pass on the warnings that the API server gives for an object that it admits.",
	Reason: "They tell of fractional bytes, ports that clash, and deprecated fields and versions. kubectl prints them, and a sync by Argo " +
		"CD hides them.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "pkg/api/pod/warnings.go",
	WayOut:   "The server admits the object, but it may not do what was meant. Change the value as the message says.",
	Phase:    rule.Judge,
	Run:      reportServerWarnings,
}
