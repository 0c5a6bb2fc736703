package argocd

import (
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

var missingNamespace = &rule.Rule{
	ID:      "argocd/missing-namespace",
	Summary: "In plan, a namespaced object needs a namespace, of its own or from its Application.",
	Reason: "Argo CD does not fall back to default: it calls the app's spec invalid, and syncs none of it. A kind with no CRD is not " +
		"judged.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "controller/state.go",
	WayOut:   "Set spec.destination.namespace in the Application, or the object's own namespace.",
	Phase:    rule.Judge,
	Roles:    onManaged,
	Run: func(pass *rule.Pass) {
		if pass.Object.Namespace() != "" || !pass.Kind().IsChecked() || pass.Kind().ClusterScoped {
			return
		}
		// Argo CD checks no hook before the sync.
		isHook := pass.Schedule(pass.Object).IsHook
		switch namespace := argosync.Of(pass.App).Application.Destination().Namespace; {
		case isHook, pass.Settings.Placeholders == config.On && manifest.MayBePlaceholder(namespace):
		case namespace == "":
			pass.Report(manifest.Field{}, rule.Error("it has no namespace, and neither has its Application's destination"))
		case len(validation.IsDNS1123Label(namespace)) > 0:
			const message = "it has no namespace, and its Application's destination has %q, which is not a valid name"
			pass.Report(manifest.Field{}, rule.Error(message, namespace))
		}
	},
}

var excludedObject = &rule.Rule{
	ID:      "argocd/excluded-object",
	Summary: "In plan, an object's kind should not be one that argocd-cm excludes.",
	Reason: "Argo CD never applies such an object, and the app shows Synced without it. The argocd-cm that comes with Argo CD 3 excludes " +
		"Endpoints and EndpointSlices, among others. The object's errors become warnings, since it blocks no sync.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "util/settings/resources_filter.go",
	WayOut:   "Change resource.exclusions or resource.inclusions in argocd-cm, or take the object out.",
	Phase:    rule.Judge,
	Roles:    onManaged,
	Run: func(pass *rule.Pass) {
		if pass.Apply().IsExcluded {
			pass.Report(manifest.Field{}, rule.Warning("argocd-cm excludes this kind, so Argo CD never applies it"))
		}
	},
}
