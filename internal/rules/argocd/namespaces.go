package argocd

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

var missingNamespace = &rule.Rule{
	ID:      "argocd/missing-namespace",
	Summary: "In plan, a namespaced object needs a namespace, of its own or from its Application, and that must exist.",
	Reason: "Argo CD does not fall back to default: it calls the app's spec invalid, and syncs none of it. A hook fails the sync's dry " +
		"run. Only a snapshot shows that a namespace does not exist. A Namespace of any app counts, and so does CreateNamespace=true, which " +
		"makes the app's destination and no other. A kind with no CRD is not judged.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "controller/state.go",
	WayOut:   "Set spec.destination.namespace in the Application, or the object's own namespace.",
	Phase:    rule.Judge,
	Roles:    onManaged,
	Reads:    []schema.GroupKind{inventory.Namespace},
	Run: func(pass *rule.Pass) {
		judgeNamespace(pass)
		reportAbsentNamespace(pass)
	},
}

func judgeNamespace(pass *rule.Pass) {
	if pass.Object.Namespace() != "" || !pass.Kind().IsChecked() || pass.Kind().ClusterScoped {
		return
	}
	const none = "it has no namespace, and neither has its Application's destination"
	schedule := pass.Schedule(pass.Object)
	switch namespace := argosync.Of(pass.App).Application.Destination().Namespace; {
	case !schedule.IsListed && !schedule.IsApplied, pass.Settings.Placeholders == config.On && manifest.MayBePlaceholder(namespace):
	case namespace == "" && !schedule.IsListed && pass.Apply().Strategy == deploy.Replace:
		pass.Report(manifest.Field{}, rule.Warning(none+", so Replace=true creates the hook in whichever namespace kubectl falls back on"))
	case namespace == "":
		pass.Report(manifest.Field{}, rule.Error(none).BeforeSync())
	case schedule.IsApplied && len(validation.IsDNS1123Label(namespace)) > 0:
		const message = "it has no namespace, and its Application's destination has %q, which is not a valid name"
		pass.Report(manifest.Field{}, rule.Error(message, namespace).BeforeSync())
	}
}

var unmanagedNamespace = &rule.Rule{
	ID:      "argocd/unmanaged-namespace",
	Summary: "In plan, an object must be in a namespace that its cluster's Secret lists, if that lists any.",
	Reason: "The key namespaces confines Argo CD. It does not compare or sync an app that has an object anywhere else, or a " +
		"cluster-scoped one unless clusterResources is true.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "gitops-engine/pkg/cache/cluster.go",
	WayOut:   "Add the namespace to namespaces in the cluster's Secret, or set clusterResources there for a cluster-scoped object.",
	Phase:    rule.Judge,
	Roles:    onManaged,
	Run: func(pass *rule.Pass) {
		deployer, namespace := argosync.Of(pass.App), pass.Object.LiveNamespace()
		cluster, _ := deployer.Installation.Find(deployer.Application.Destination())
		if len(cluster.Namespaces) == 0 || pass.Apply().IsExcluded || (!pass.Kind().IsChecked() && cluster.Manages("")) {
			return
		}
		confined := fmt.Sprintf("the Secret of the cluster %q confines Argo CD to %s", cluster.Name, rule.InWords(cluster.Namespaces))
		switch {
		case pass.Kind().ClusterScoped && !cluster.Manages(""):
			pass.Report(manifest.Field{}, rule.Error("it is cluster-scoped, and %s", confined).BeforeSync())
		case !pass.Kind().ClusterScoped && namespace != "" && !cluster.Manages(namespace):
			pass.Report(manifest.Field{}, rule.Error("it goes to the namespace %q, and %s", namespace, confined).BeforeSync())
		}
	},
}

func reportAbsentNamespace(pass *rule.Pass) {
	if !pass.Cluster.Live.IsComplete(inventory.Namespace) {
		return
	}
	name := pass.Object.LiveNamespace()
	if len(validation.IsDNS1123Label(name)) > 0 || !isAbsent(pass, name) || firstByNamespace(pass)[name] != pass.Object {
		return
	}
	live, _ := pass.Cluster.Live.List(inventory.Namespace) // isAbsent has seen any error.
	names := make([]string, len(live))
	for i, o := range live {
		names[i] = o.Name()
	}
	absent := rule.Error("the cluster has no namespace %q, and no app makes it%s", name, suggest.Hint(name, names)).
		WayOut("Add the Namespace to the app, set the sync option CreateNamespace=true, or take a new snapshot.")
	pass.Report(manifest.Field{Path: manifest.Keys("metadata", "namespace")}, absent.OfMerged().With(finding.FailsSync))
}

func isAbsent(pass *rule.Pass, name string) bool {
	query := state.Query{Kind: inventory.Namespace, Name: name, ClusterScoped: true}
	live, err := pass.Cluster.Live.Find(query)
	if err != nil {
		pass.Abort(err)
	}
	if !live.IsAbsent {
		return false
	}
	made := pass.Objects.LookUpAnywhere(inventory.Namespace, name)
	earlier, _ := pass.Base.Find(query) // It never fails.
	return earlier.Object == nil && (made == nil || !pass.Schedule(made).IsApplied)
}

// firstByNamespace lets one object speak for all that its app sends to a namespace.
func firstByNamespace(pass *rule.Pass) map[string]*manifest.Object {
	return inventory.Memo(pass.Objects, pass.Scope, func() map[string]*manifest.Object {
		first := map[string]*manifest.Object{}
		for _, o := range pass.OwnObjects {
			if first[o.LiveNamespace()] != nil || !pass.Schedule(o).IsApplied {
				continue
			}
			if kind, err := pass.Cluster.Kind(o.Kind()); err == nil && kind.IsChecked() && !kind.ClusterScoped {
				first[o.LiveNamespace()] = o
			}
		}
		return first
	})
}
