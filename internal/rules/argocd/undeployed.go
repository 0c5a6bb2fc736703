package argocd

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

var missingNamespace = &rule.Rule{
	ID:      "argocd/missing-namespace",
	Summary: "In plan, a namespaced object needs a namespace, of its own or from its Application.",
	Reason: "Argo CD does not fall back to default: it calls the app's spec invalid, and syncs none of it. A hook fails " +
		"the sync's dry run. A kind with no CRD is not judged.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "controller/state.go",
	WayOut:   "Set spec.destination.namespace in the Application, or the object's own namespace.",
	Phase:    rule.Judge,
	Roles:    onManaged,
	Run:      judgeNamespace,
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
		"cluster-scoped one unless clusterResources is true. A kind with no CRD is not judged.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "gitops-engine/pkg/cache/cluster.go",
	WayOut:   "Add the namespace to namespaces in the cluster's Secret, or set clusterResources there for a cluster-scoped object.",
	Phase:    rule.Judge,
	Roles:    onManaged,
	Run: func(pass *rule.Pass) {
		deployer, namespace := argosync.Of(pass.App), pass.Object.LiveNamespace()
		cluster, _ := deployer.Installation.Find(deployer.Application.Destination())
		if len(cluster.Namespaces) == 0 || !pass.Kind().IsChecked() || pass.Apply().IsExcluded {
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

var excludedObject = &rule.Rule{
	ID:      "argocd/excluded-object",
	Summary: "In plan, an object's kind should not be one that Argo CD excludes.",
	Reason: "Argo CD never applies such an object, and the app shows Synced without it. Leases, Events and metrics are always excluded. " +
		"The argocd-cm that comes with Argo CD 3 excludes Endpoints and EndpointSlices, among others. The object's errors become warnings, " +
		"since it blocks no sync.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "util/settings/resources_filter.go",
	WayOut:   "Change resource.exclusions or resource.inclusions in argocd-cm, or take the object out.",
	Phase:    rule.Judge,
	Roles:    onManaged,
	Run: func(pass *rule.Pass) {
		switch kind := pass.Object.Kind().GroupKind(); {
		case argoapi.AlwaysExcludes(kind):
			always := rule.Warning("Argo CD never applies this kind, whatever its settings")
			pass.Report(manifest.Field{}, always.WayOut("Take the object out, or have something else create it."))
		case pass.Apply().IsExcluded:
			pass.Report(manifest.Field{}, rule.Warning("argocd-cm excludes this kind, so Argo CD never applies it"))
		case installationOf(pass).MayExclude(kind):
			const message = "Argo CD never applies this kind if resource.exclusions is as it comes with Argo CD 3; the repository has no argocd-cm"
			pass.Report(manifest.Field{}, rule.Warning(message))
		}
	},
}
