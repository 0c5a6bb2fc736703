package argocd

import (
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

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
		case pass.Apply().MayBeExcluded:
			const message = "Argo CD never applies this kind if resource.exclusions is as it comes with Argo CD 3; the repository has no argocd-cm"
			pass.Report(manifest.Field{}, rule.Warning(message))
		}
	},
}
