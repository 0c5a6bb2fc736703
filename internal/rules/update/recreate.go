package update

import (
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/request"
)

var forcedRecreation = &rule.Rule{
	ID:      "update/forced-recreation",
	Summary: "Warn when Argo CD turns a refused update into a deletion.",
	Reason: "With the sync option Force=true, a client-side apply that the server refuses deletes the object and creates it anew. " +
		"Together with Replace=true, every sync does. Argo CD also replaces a binding whose role changes, with no option.",
	Upstream: "Argo CD 3.5",
	Link:     rule.KubernetesSource + "staging/src/k8s.io/kubectl/pkg/cmd/apply/patcher.go",
	WayOut:   "Nothing is needed if that is meant.",
	Phase:    rule.Judge,
	Facts:    finding.FollowsFromRandom | finding.Recreates,
	Run:      reportRecreation,
}

func reportRecreation(pass *rule.Pass) {
	if pass.Old().Object == nil {
		return
	}
	apply := pass.Apply()
	// Without the option, the fate alone tells that the object is recreated.
	if apply.Fate == deploy.Recreated && apply.SkipsIfInSync && !pass.IsSkipped() {
		pass.Report(manifest.Field{}, rule.Info("it is out of sync, so with Replace=true, %s", apply.Recreation.Cause))
	}
	if request.IsUntouched(pass) || !request.IsForcedAnew(pass) {
		return
	}
	refusals := request.Update(pass).Refusals
	i := slices.IndexFunc(refusals, func(r apiserver.Refusal) bool { return r.Conflict != nil && !r.Doubtful })
	if i < 0 {
		return
	}
	forced := rule.Warning("%s; %s", describe(refusals[i]), apply.Recreation.Cause)
	if doubt := apply.Recreation.Doubt; doubt != "" {
		forced = rule.Warning("%s; %s, unless %s", describe(refusals[i]), apply.Recreation.Cause, doubt).With(finding.FailsSync)
	}
	forced = forced.WayOut("Nothing is needed if that is meant. %s", deploy.CostOfRecreating(pass.Object))
	pass.Report(pass.Object.At(refusals[i].Path), forced)
}
