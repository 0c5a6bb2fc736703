package argocd

import (
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

var sharedObject = &rule.Rule{
	ID:      "argocd/shared-object",
	Summary: "In plan, an object should belong to one app.",
	Reason: "Two apps that deploy one object take it from each other, so one is always OutOfSync, and pruning it from either deletes it " +
		"for both. With FailOnSharedResource=true the sync fails, which is an error. Hooks and partial applies do not count, nor do equal " +
		"CRDs, which Argo CD does not track.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "controller/state.go",
	WayOut:   "Leave the object to one app.",
	Phase:    rule.Judge,
	Roles:    onManaged,
	Run: func(pass *rule.Pass) {
		switch others := otherOwners(pass); {
		case len(others) == 0:
		case slices.Contains(argosync.Of(pass.App).Options, "FailOnSharedResource=true"):
			const message = "it is also deployed by %s, and FailOnSharedResource=true fails the sync"
			pass.Report(manifest.Field{}, rule.Error(message, rule.InWords(others)).BeforeSync().With(finding.IsClash))
		default:
			pass.Report(manifest.Field{}, rule.Warning("it is also deployed by %s", rule.InWords(others)).With(finding.Drifts))
		}
	},
}

// isTracked reports whether Argo CD counts an object as its app's own.
func isTracked(pass *rule.Pass, o *manifest.Object) bool {
	schedule := pass.Schedule(o)
	return o.IsNamed() && pass.ScopeOf(o).App.Role == deploy.Managed && schedule.IsApplied && !schedule.IsHook && !schedule.IsPartial
}

// otherOwners names the other apps that deploy the object. One that thousands share needs no list of them all.
func otherOwners(pass *rule.Pass) (names []string) {
	const most = 7
	o := pass.Object
	copies := pass.Objects.Copies(o.Kind().GroupKind(), inventory.KeyOf(o))
	if pass.Cluster.IsClusterScoped(o.Kind()) {
		copies = pass.Objects.Named(o.Kind().GroupKind(), o.Name())
	}
	if len(copies) < 2 || !isTracked(pass, o) {
		return nil
	}
	for _, other := range copies {
		if len(names) == most {
			break
		}
		name := pass.ScopeOf(other).App.Name
		if name == pass.App.Name || slices.Contains(names, name) || !isTracked(pass, other) {
			continue
		}
		if o.Kind() != schema.CRDKind || len(manifest.Differences(o.Value()["spec"], other.Value()["spec"])) > 0 {
			names = append(names, name)
		}
	}
	return names
}
