package argocd

import (
	"slices"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/request"
)

const diffSource = argoCDSource + "gitops-engine/pkg/diff/diff.go"

var comparison = &rule.Rule{
	ID:      "argocd/comparison",
	Summary: "In plan, Argo CD must be able to compare each object with the live one.",
	Reason: "A diff that fails is a ComparisonError, and no sync of the app starts. With ServerSideApply=true, even beside Replace=true, " +
		"the diff fails on a repeated list item in either object, and on a field that only the new version of the app's own CRD has. " +
		"ServerSideDiff also fails on a refused update, before Force=true can act. Every diff fails if ignoreDifferences takes away the key " +
		"of a list item.",
	Upstream: argoCDUpstream,
	Link:     diffSource,
	WayOut:   "Change the object, or the way in which its app is compared.",
	Phase:    rule.Judge,
	Roles:    onManaged,
	Reads:    []kschema.GroupKind{kindCRD},
	Facts:    finding.FollowsFromRandom,
	Run:      judgeComparison,
}

func judgeComparison(pass *rule.Pass) {
	apply := pass.Apply()
	if apply.Diff == deploy.NoDiff || !pass.Kind().IsChecked() || failsAlready(pass.Object) {
		return
	}
	// A rehearsal is costly, and an object that the change leaves alone can fail only for these.
	isIndex := func(key string) bool { return key != "" && key[0] >= '0' && key[0] <= '9' }
	mayIgnoreKey := apply.Ignored.HasPointers && apply.Ignored.Has(func(p deploy.Pointer) bool { return slices.ContainsFunc(p, isIndex) })
	if !isTouched(pass) && !mayIgnoreKey && (apply.Diff == deploy.ClientDiff || len(pass.Verdict().Refusals) == 0) {
		return
	}
	if obstacle := pass.Rehearsal().Obstacle; obstacle != nil {
		pass.Report(pass.Object.At(obstacle.Path), rule.Error("%s", obstacle.Message).WayOut("%s", obstacle.WayOut).BeforeSync())
	} else if isTouched(pass) && pass.Old().Object != nil && !pass.Old().Doubtful && apply.Diff != deploy.ClientDiff {
		reportFieldsOfNewCRD(pass, apply)
		reportRefusedDryRun(pass, apply)
	}
}

// isTouched leaves out CRDs. They would take most of the time, and their drift does not depend on earlier syncs.
func isTouched(pass *rule.Pass) bool {
	return pass.Base != nil && pass.Object.Kind().GroupKind() != kindCRD && !request.IsUntouched(pass)
}

func failsAlready(o *manifest.Object) bool {
	return slices.ContainsFunc(o.Records, func(r finding.Record) bool { return r.Severity == finding.Error && r.Has(finding.FailsSync) })
}

// reportFieldsOfNewCRD knows that the diff comes before the sync, and so goes by the CRD that the cluster has.
func reportFieldsOfNewCRD(pass *rule.Pass, apply deploy.Apply) {
	before := kindBeforeSync(pass)
	if before == nil || !before.IsChecked() {
		return
	}
	for _, site := range before.Shape.Find(pass.Object.Value(), (*schema.Site).IsUnknown) {
		if apply.FailsOn(site.Path) {
			early := rule.Error("the field comes with this change of the app's CRD, and Argo CD's diff fails on it before the CRD is applied")
			pass.Report(site.Field, early.OfKey().BeforeSync().WayOut("Merge the CRD first, and the field in a later change."))
		}
	}
}

// kindBeforeSync returns nil unless the app itself changes the CRD of the object's kind.
func kindBeforeSync(pass *rule.Pass) *apiserver.Kind {
	kind := pass.Object.Kind()
	crd := pass.Objects.LookUpAnywhere(kindCRD, pass.Kind().Endpoint.Resource.GroupResource().String())
	if crd == nil || !pass.InSameApp(crd) {
		return nil
	}
	return inventory.Memo(pass.Objects, kind, func() *apiserver.Kind {
		old := pass.Base.Previous(crd)
		if old == nil || old.IsCopyOf(crd) || schema.NewCRD(old) == nil {
			return nil
		}
		before, _ := pass.Cluster.With([]*schema.CRD{schema.NewCRD(old)}).Kind(kind) // A CRD that cannot be used shows nothing.
		return before
	})
}

// reportRefusedDryRun is about ServerSideDiff, which sends a server-side apply whatever the sync would do.
func reportRefusedDryRun(pass *rule.Pass, apply deploy.Apply) {
	if apply.Diff != deploy.ServerDiff || pass.Old().Object.IsEncrypted() {
		return
	}
	apply.Strategy, apply.KeptLive = deploy.ServerSide, deploy.Fields{}
	dryRun := request.UpdateBy(pass, apply)
	if dryRun.NotAnUpdate != nil || len(dryRun.Refusals) == 0 {
		return
	}
	refusal := dryRun.Refusals[0]
	refused := request.OfRefusal(refusal, "the dry run of ServerSideDiff is refused, so no sync starts: "+refusal.Message).
		WayOut("Delete the object by hand, or set ServerSideDiff=false for the app.")
	pass.Report(pass.Object.At(refusal.Path), refused.BeforeSync())
}

var drift = &rule.Rule{
	ID:      "argocd/drift",
	Summary: "In plan --base, warns of an object that is still OutOfSync after its sync.",
	Reason: "The base revision's sync and this one are played, each in its own way of applying, and then Argo CD's diff. That finds what " +
		"the manifest alone does not show, such as a patch that takes both of two ports with one number, or a default that the move to " +
		"server-side apply cannot give up. The rule is silent where another has named a cause.",
	Upstream: argoCDUpstream,
	Link:     diffSource,
	WayOut:   "State the field as the cluster stores it, sync once with Replace=true, or list the field under ignoreDifferences.",
	Phase:    rule.Judge,
	Roles:    onManaged,
	Facts:    finding.FollowsFromRandom | finding.Drifts,
	Run: func(pass *rule.Pass) {
		if !isTouched(pass) || failsAlready(pass.Object) || pass.HasDrift() {
			return
		}
		if fields := pass.Rehearsal().Drift; len(fields) > 0 {
			differs := rule.Warning("after the sync the live object still differs here, so the app stays OutOfSync")
			pass.Report(pass.Object.At(fields[0]), differs)
		}
	},
}
