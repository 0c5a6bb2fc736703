package argocd

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

const argoCDSource = "https://github.com/argoproj/argo-cd/blob/v3.4.3/"

var onlyApplications = []schema.GroupKind{argoapi.ApplicationKind}

// onDefinitions runs a rule only where plan has gathered all the Applications of one Argo CD.
func onDefinitions(run func(*rule.Pass, argoapi.Application)) func(*rule.Pass) {
	return func(pass *rule.Pass) {
		if pass.Host.Role() == rule.Definitions {
			run(pass, argoapi.Application{Field: pass.Get()})
		}
	}
}

var destination = &rule.Rule{
	ID:      "argocd/destination",
	Summary: "In plan, an Application's destination must be a cluster that Argo CD knows.",
	Reason: "Argo CD deploys nothing to an unknown cluster. That is an error where the repository or the config declares other clusters. " +
		"Where none is declared, their Secrets are probably kept elsewhere, and it is one warning for each cluster.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "util/argo/argo.go",
	WayOut:   "Correct the destination, or list the cluster under the environment's clusters in .preadmit.yaml.",
	Phase:    rule.Judge,
	Kinds:    onlyApplications,
	Run:      onDefinitions(judgeDestination),
}

func judgeDestination(pass *rule.Pass, a argoapi.Application) {
	argoCD, to, at := pass.Host.Plan.ArgoCD, a.Destination(), a.Get("spec", "destination")
	if (to.Server == "") == (to.Name == "") {
		pass.Report(at, rule.Error("it needs one of server and name").WayOut("State either the cluster's address or its name."))
		return
	}
	if _, known := argoCD.Find(to); known {
		return
	}
	key, stated, candidates := "name", to.Name, []string{argoapi.LocalName}
	if to.Server != "" {
		key, stated, candidates = "server", fetch.Redact(to.Server), []string{argoapi.LocalServer}
	}
	for _, c := range argoCD.Clusters {
		if to.Server == "" {
			candidates = append(candidates, c.Name)
		}
	}
	if argoCD.KnowsItsClusters(to) {
		pass.Report(at.Get(key), rule.Error("no cluster is declared as %q%s", stated, suggest.Hint(stated, candidates)))
	} else if isFirstWith(pass, "destination", func(a argoapi.Application) string { return cmp.Or(a.Destination().Server, a.Destination().Name) }) {
		pass.Report(at.Get(key), rule.Warning("no cluster is declared as %q, so the apps that go there work only if it is added elsewhere%s", stated, suggest.Hint(stated, candidates)))
	}
}

// namesakes returns the Applications that have the same key as the object, in order.
func namesakes(pass *rule.Pass, topic string, keyOf func(argoapi.Application) string) []*manifest.Object {
	return inventory.Memo(pass.Objects, "applications by "+topic, func() map[string][]*manifest.Object {
		groups := map[string][]*manifest.Object{}
		for _, o := range pass.Objects.OfKind(argoapi.ApplicationKind) {
			key := keyOf(argoapi.Application{Field: o.Get()})
			groups[key] = append(groups[key], o)
		}
		return groups
	})[keyOf(argoapi.Application{Field: pass.Get()})]
}

// isFirstWith lets a doubt that many apps share be said once.
func isFirstWith(pass *rule.Pass, topic string, keyOf func(argoapi.Application) string) bool {
	return namesakes(pass, topic, keyOf)[0] == pass.Object
}

var duplicateApp = &rule.Rule{
	ID:       "argocd/duplicate-app",
	Summary:  "In plan, two different Applications must not have one name.",
	Reason:   "They are one object in the cluster. Their owners overwrite each other, and each turn can prune what the other deployed.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "applicationset/controllers/applicationset_controller.go",
	WayOut:   "Rename one. If they belong to different Argo CDs, say so under environments in .preadmit.yaml.",
	Phase:    rule.Judge,
	Kinds:    onlyApplications,
	Run: onDefinitions(func(pass *rule.Pass, a argoapi.Application) {
		for _, other := range namesakes(pass, "name", pass.Host.Plan.ArgoCD.InstanceName) {
			if other != pass.Object {
				pass.Report(a.Get("metadata", "name"), rule.Error("another Application has this name and a different spec, in %s", other.Position(nil).File))
				return
			}
		}
	}),
}

var sharedObject = &rule.Rule{
	ID:      "argocd/shared-object",
	Summary: "In plan, an object should belong to one app.",
	Reason: "Two apps that deploy one object take it from each other, so one is always OutOfSync, and pruning it from either deletes it for both. " +
		"With FailOnSharedResource=true the sync fails, which is an error. Hooks and partial applies do not count, nor do equal CRDs, which Argo CD does not track.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "controller/state.go",
	WayOut:   "Leave the object to one app.",
	Phase:    rule.Judge,
	Run: func(pass *rule.Pass) {
		if pass.Host.Role() != rule.Deployed || pass.Host.Plan.AlsoIn == nil {
			return
		}
		switch others := pass.Host.Plan.AlsoIn(pass.Object); {
		case len(others) == 0:
		case slices.Contains(pass.Host.Plan.SyncOptions, "FailOnSharedResource=true"):
			pass.Report(manifest.Field{}, rule.Error("it is also deployed by %s, and FailOnSharedResource=true fails the sync", rule.InWords(others)))
		default:
			pass.Report(manifest.Field{}, rule.Warning("it is also deployed by %s", rule.InWords(others)))
		}
	},
}
