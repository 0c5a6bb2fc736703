package update

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rule"
)

var versionLabels = &rule.Rule{
	ID:      "update/version-label",
	Summary: "A label that changes with every release does not belong in a claim template or a selector.",
	Reason: "A StatefulSet's volumeClaimTemplates and a workload's selector are immutable. With the chart's version among their labels, the first sync works and the next release is refused. " +
		"Where the old object is known, the update itself is judged instead.",
	Upstream: rule.KubernetesUpstream,
	Link:     kubernetesSource + "pkg/apis/apps/validation/validation.go",
	WayOut:   "Use only labels that never change there. If the object is live, taking the label out is itself such a change, and needs the object to be created anew.",
	// It only reports, but in the phase Judge every workload would stay in memory until the whole input is read.
	Phase: rule.Store,
	Kinds: []schema.GroupKind{{Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "DaemonSet"}},
	Run:   findVersionLabels,
}

func findVersionLabels(pass *rule.Pass) {
	// The app's version in a selector may be meant, for workloads that run side by side under different names.
	labels := versioned(pass.Get("spec", "selector", "matchLabels"), "helm.sh/chart", "chart")
	for _, template := range pass.Get("spec", "volumeClaimTemplates").Items() {
		labels = append(labels, versioned(template.Get("metadata", "labels"), "helm.sh/chart", "chart", "app.kubernetes.io/version")...)
	}
	if len(labels) == 0 || pass.Old().Object != nil || pass.Sync().Recreates() {
		return
	}
	for _, label := range labels {
		pass.Report(label, rule.Warning("%q holds a version, and the field is immutable, so the update to the next version will be refused", label.Text()))
	}
}

func versioned(labels manifest.Field, keys ...string) []manifest.Field {
	var found []manifest.Field
	for _, key := range keys {
		if label := labels.Get(key); strings.Contains(label.Text(), ".") && strings.ContainsAny(label.Text(), "0123456789") {
			found = append(found, label)
		}
	}
	return found
}
