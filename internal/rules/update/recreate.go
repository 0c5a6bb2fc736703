package update

import (
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/rules/request"
)

var forcedRecreation = &rule.Rule{
	ID:      "update/forced-recreation",
	Summary: "Warn when Force=true turns a refused update into a deletion.",
	Reason: "With the sync option Force=true, a client-side apply that the server refuses deletes the object and creates it anew. " +
		"A server-side apply does that only together with Replace=true.",
	Upstream: "Argo CD 3.5",
	Link:     rule.KubernetesSource + "staging/src/k8s.io/kubectl/pkg/cmd/apply/patcher.go",
	WayOut:   "Nothing is needed if that is meant.",
	Phase:    rule.Judge,
	Facts:    finding.FollowsFromRandom | finding.Recreates,
	Run: func(pass *rule.Pass) {
		if request.IsUntouched(pass) || !request.IsForcedAnew(pass) {
			return
		}
		refusals := request.Update(pass).Refusals
		i := slices.IndexFunc(refusals, func(r apiserver.Refusal) bool { return r.Conflict != nil && !r.Doubtful })
		if i < 0 {
			return
		}
		forced := rule.Warning("%s; Force=true deletes the object and creates it anew", describe(refusals[i]))
		pass.Report(pass.Object.At(refusals[i].Path), forced.WayOut("Nothing is needed if that is meant. %s", deploy.CostOfRecreating(pass.Object)))
	},
}
