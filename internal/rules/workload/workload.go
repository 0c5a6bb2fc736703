// Package workload holds the rules about valid workloads, claims and Services that the kubelet or a controller then refuses.
package workload

import (
	"embed"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "workload", Examples: examples, Rules: []*rule.Rule{
	statefulSetName, imageName, rootUser, envReference, rollingClaim, unusedClaim, claimAccess, nodePort,
}}

var statefulSetName = &rule.Rule{
	ID:      "workload/statefulset-name",
	Summary: "A StatefulSet's name must leave room for the revision hash in its Pods' labels.",
	Reason: "The server admits a name of 63 characters, but each Pod gets the label controller-revision-hash: NAME-HASH, which may have " +
		"63 too. The hash changes with the template, and has ten characters three times in four. A name of 53 to 56 characters works for a few " +
		"revisions, and is a warning. A longer one works for under one in 40,000: an error.",
	Upstream: rule.KubernetesUpstream,
	Link:     "https://github.com/kubernetes/kubernetes/blob/v1.37.2/pkg/controller/history/controller_history.go",
	WayOut: "Shorten the name to 52 characters; in a chart, usually with fullnameOverride. The claims are named after it, so a live " +
		"StatefulSet's data must be moved.",
	Phase: rule.Judge,
	Kinds: []schema.GroupKind{inventory.StatefulSet},
	Run:   checkStatefulSetName,
}

func checkStatefulSetName(pass *rule.Pass) {
	// The hash has a character for each decimal digit of a 32-bit number.
	const longestHash, shortestLikelyHash = 10, 6
	const refused = "the label controller-revision-hash is too long and every Pod is refused"
	name := pass.Get("metadata", "name")
	room := validation.LabelValueMaxLength - len(name.Text()) - len("-")
	switch {
	case room >= longestHash || len(name.Text()) > validation.DNS1123LabelMaxLength:
	case room >= shortestLikelyHash || pass.Get("spec", "replicas").Value == int64(0):
		checks.Report(pass, name, rule.Warning("the name has %d characters, so for most revisions "+refused, len(name.Text())))
	default:
		checks.Report(pass, name, rule.Error("the name has %d characters, so "+refused, len(name.Text())).
			Except("the StatefulSet itself is admitted"))
	}
}
