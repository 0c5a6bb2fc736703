package argocd

import (
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

var unstableRender = &rule.Rule{
	ID:      "argocd/unstable-render",
	Summary: "In check and plan, a chart should render the same objects each time.",
	Reason: "Argo CD renders without a cluster, so lookup finds nothing and a chart draws its passwords and certificates anew. The app " +
		"goes OutOfSync, and each sync replaces them. The finding names the template function that the value comes from. " +
		"Hooks do not count, nor do fields that the Application's ignoreDifferences covers.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "docs/user-guide/helm.md#random-data",
	WayOut: "Set the value, or name an existing Secret, in the chart's values; or list the field under ignoreDifferences with " +
		"RespectIgnoreDifferences=true.",
	Phase: rule.Judge,
	Facts: finding.FollowsFromRandom | finding.Drifts,
	Run: func(pass *rule.Pass) {
		for _, field := range pass.App.Unstable[pass.Object.Ref()] {
			if apply := pass.Apply(); !apply.IsHook && !apply.Ignored.MayCover(field.Path) {
				pass.Report(pass.Object.At(field.Path), rule.Warning("%s", describeUnstable(field)))
			}
		}
	},
}

func describeUnstable(field manifest.UnstableField) string {
	differs := "differs with each render"
	if len(field.Functions) > 0 {
		differs = "comes from " + rule.InWords(field.Functions) + " and " + differs
	}
	switch {
	case field.Path.Under("metadata", "name"):
		return "the name " + differs + ", so each sync creates the object anew"
	case field.Path.Under("spec", "template"):
		return "the value " + differs + ", so the app stays OutOfSync and each sync restarts the Pods"
	}
	return "the value " + differs + ", so the app stays OutOfSync and each sync replaces it"
}
