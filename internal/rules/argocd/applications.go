package argocd

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

const argoCDSource = "https://github.com/argoproj/argo-cd/blob/v3.4.3/"

var onlyApplications = []schema.GroupKind{argoapi.ApplicationKind}

// These rules need what only plan knows: all the Applications of one Argo CD, or the Application of an object.
var (
	onDefinitions = []deploy.Role{deploy.Definitions}
	onManaged     = []deploy.Role{deploy.Managed}
)

func applicationOf(o *manifest.Object) argoapi.Application {
	return argoapi.Application{Field: o.Get()}
}

func installationOf(pass *rule.Pass) *argoapi.Installation { return argosync.Of(pass.App).Installation }

var destination = &rule.Rule{
	ID:      "argocd/destination",
	Summary: "In plan, an Application's destination must be a cluster that Argo CD knows.",
	Reason: "Argo CD deploys nothing to an unknown cluster, to a name that two clusters have, or to its own if argocd-cm turns that off. " +
		"An unknown one is an error where the repository or the config declares other clusters. " +
		"Where none is declared, their Secrets are probably kept elsewhere, and each is named as coverage.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "util/argo/argo.go",
	WayOut:   "Correct the destination, or list the cluster under the environment's clusters in .preadmit.yaml.",
	Phase:    rule.Judge,
	Kinds:    onlyApplications,
	Roles:    onDefinitions,
	Facts:    finding.FailsSync,
	Run:      judgeDestination,
}

func judgeDestination(pass *rule.Pass) {
	argoCD := installationOf(pass)
	to, at := applicationOf(pass.Object).Destination(), pass.Get("spec", "destination")
	if (to.Server == "") == (to.Name == "") {
		pass.Report(at, rule.Error("it needs one of server and name").WayOut("State either the cluster's address or its name."))
		return
	}
	if servers := argoCD.ServersNamed(to.Name); to.Name != "" && len(servers) > 1 {
		twice := rule.Error("%d clusters are named %q", len(servers), to.Name)
		pass.Report(at.Get("name"), twice.WayOut("Rename one in its Secret, or name the destination by its server."))
		return
	}
	cluster, known := argoCD.Find(to)
	if local := argoCD.Setting("cluster.inClusterEnabled"); cluster.Server == argoapi.LocalServer && local.Value == "false" {
		pass.Report(at, rule.Error("%s turns Argo CD's own cluster off", local.Name).WayOut("Deploy to another cluster, or change the setting."))
	}
	if known {
		return
	}
	key, stated, candidates := "name", to.Name, []string{argoapi.LocalName}
	if to.Server != "" {
		key, stated, candidates = "server", redact.Address(to.Server), []string{argoapi.LocalServer}
	}
	for _, c := range argoCD.Clusters {
		if to.Server == "" {
			candidates = append(candidates, c.Name)
		}
	}
	hint := suggest.Hint(stated, candidates)
	clusterOf := func(a argoapi.Application) string { return cmp.Or(a.Destination().Server, a.Destination().Name) }
	const message = "no cluster is declared as %q, so the apps that go there work only if it is added elsewhere%s"
	switch {
	case argoCD.KnowsItsClusters(to):
		pass.Report(at.Get(key), rule.Error("no cluster is declared as %q%s", stated, hint))
	case !isFirstWith(pass, "destination", clusterOf):
	case hint != "":
		pass.Report(at.Get(key), rule.Warning(message, stated, hint))
	default:
		pass.Report(at.Get(key), rule.NotKnown(message, stated, ""))
	}
}

// withSameKey returns the Applications that have the same key as the object, in order.
func withSameKey(pass *rule.Pass, topic string, keyOf func(argoapi.Application) string) []*manifest.Object {
	groups := inventory.Memo(pass.Objects, "applications by "+topic, func() map[string][]*manifest.Object {
		groups := map[string][]*manifest.Object{}
		for _, o := range pass.Objects.OfKind(argoapi.ApplicationKind) {
			key := keyOf(applicationOf(o))
			groups[key] = append(groups[key], o)
		}
		return groups
	})
	return groups[keyOf(applicationOf(pass.Object))]
}

// isFirstWith lets a doubt that many apps share be said once.
func isFirstWith(pass *rule.Pass, topic string, keyOf func(argoapi.Application) string) bool {
	return withSameKey(pass, topic, keyOf)[0] == pass.Object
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
	Roles:    onDefinitions,
	Facts:    finding.IsClash,
	Run: func(pass *rule.Pass) {
		for _, other := range withSameKey(pass, "name", installationOf(pass).InstanceName) {
			if other != pass.Object {
				const message = "another Application has this name and a different spec, in %s"
				pass.Report(pass.Get("metadata", "name"), rule.Error(message, other.SourceName()))
				return
			}
		}
	},
}
