package update

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

var versionLabels = &rule.Rule{
	ID:      "update/version-label",
	Summary: "A label that changes with every release does not belong in a claim template or a selector.",
	Reason: "A StatefulSet's volumeClaimTemplates and a workload's selector are immutable. With the chart's or the app's version among " +
		"their labels, the first sync works and the next release is refused. A workload with the version in its name is left alone. Where the " +
		"old object is known, the update itself is judged instead.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "pkg/apis/apps/validation/validation.go",
	WayOut: "Use only labels that never change there. If the object is live, taking the label out is itself such a change, and needs the " +
		"object to be created anew.",
	// It only reports, but in the phase Judge every workload would stay in memory until the whole input is read.
	Phase: rule.Store,
	Facts: finding.FollowsFromRandom,
	Kinds: []schema.GroupKind{{Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "DaemonSet"}},
	Run:   findVersionLabels,
}

const appVersionLabel = "app.kubernetes.io/version"

func findVersionLabels(pass *rule.Pass) {
	labels := versioned(pass, pass.Get("spec", "selector", "matchLabels"))
	for _, template := range pass.Get("spec", "volumeClaimTemplates").Items() {
		labels = append(labels, versioned(pass, template.Get("metadata", "labels"))...)
	}
	if len(labels) == 0 || pass.Old().Object != nil || pass.Apply().Fate == deploy.Recreated {
		return
	}
	for _, label := range labels {
		const message = "%q holds a version, and the field is immutable, so the update to the next version will be refused"
		pass.Report(label, rule.Warning(message, label.Text()))
	}
}

// versioned returns the labels with the chart's or the app's version. One with no dot, such as v1, names a track and not a release.
func versioned(pass *rule.Pass, labels manifest.Field) []manifest.Field {
	appVersion := pass.Get("metadata", "labels", appVersionLabel).Text()
	return slices.DeleteFunc(labels.Entries(), func(label manifest.Field) bool {
		text := label.Text()
		isVersion := slices.Contains([]string{"helm.sh/chart", "chart", appVersionLabel}, label.Key()) || text == appVersion
		return !isVersion || !strings.Contains(text, ".") || !strings.ContainsAny(text, "0123456789") || isNamedAfter(pass.Object, text)
	})
}

// isNamedAfter reports whether the next version will be another object, as with workloads that run side by side.
func isNamedAfter(o *manifest.Object, version string) bool {
	dashed := strings.NewReplacer(".", "-", "_", "-")
	return strings.Contains(dashed.Replace(o.Name()), dashed.Replace(strings.TrimPrefix(version, "v")))
}
