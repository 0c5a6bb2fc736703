package argocd

import (
	"slices"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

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

// place is where in its cluster an object will be.
type place struct {
	kind            kschema.GroupKind
	namespace, name string
}

// trackedAt returns false for an object that Argo CD does not count as an app's own.
func trackedAt(pass *rule.Pass, o *manifest.Object) (at place, isTracked bool) {
	scope, schedule := pass.ScopeOf(o), pass.Schedule(o)
	at = place{kind: o.Kind().GroupKind(), name: o.Name()}
	if !scope.Cluster.IsClusterScoped(o.Kind()) {
		at.namespace = o.LiveNamespace()
	}
	return at, o.IsNamed() && scope.App.Role == deploy.Managed && schedule.IsApplied && !schedule.IsHook && !schedule.IsPartial
}

// otherOwners names the other apps that deploy the object. One that thousands share needs no list of them all.
func otherOwners(pass *rule.Pass) (names []string) {
	const most = 7
	o := pass.Object
	at, isTracked := trackedAt(pass, o)
	if !isTracked {
		return nil
	}
	for _, other := range trackedObjects(pass)[at] {
		if len(names) == most {
			break
		}
		name := pass.ScopeOf(other).App.Name
		if name == pass.App.Name || slices.Contains(names, name) {
			continue
		}
		if o.Kind() != schema.CRDKind || len(manifest.Differences(o.Value()["spec"], other.Value()["spec"])) > 0 {
			names = append(names, name)
		}
	}
	return names
}

func trackedObjects(pass *rule.Pass) map[place][]*manifest.Object {
	return inventory.Memo(pass.Objects, "tracked objects", func() map[place][]*manifest.Object {
		copies := map[place][]*manifest.Object{}
		for o := range pass.Objects.All() {
			if at, isTracked := trackedAt(pass, o); isTracked {
				copies[at] = append(copies[at], o)
			}
		}
		return copies
	})
}
