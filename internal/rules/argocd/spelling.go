package argocd

import (
	"cmp"
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var unknownFields = &rule.Rule{
	ID:      "argocd/unknown-fields",
	Summary: "The fields of an Application, ApplicationSet or AppProject must be spelled as Argo CD knows them.",
	Reason: "The cluster drops an unknown field, so a chart is rendered without its misspelled valueFiles, and a misspelled selfHeal " +
		"heals nothing. So it does with a field that came after the release in argocdVersion. This needs no CRD, and in plan covers " +
		"generated Applications. It is a warning, since a newer Argo CD may know the field. A sure misspelling is an error under a " +
		"server-side apply, which refuses it.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "pkg/apis/application/v1alpha1/types.go",
	WayOut:   "Correct the field's name or indentation.",
	Phase:    rule.Judge,
	Kinds:    argoapi.Kinds,
	Roles:    []deploy.Role{deploy.Alone, deploy.Root, deploy.Managed, deploy.Definitions},
	Run:      judgeSpelling,
}

func judgeSpelling(pass *rule.Pass) {
	isDefinition := pass.App.Role == deploy.Definitions
	// The group server has the word where there is a CRD or a JSON Schema.
	if !isDefinition && pass.Kind().Origin != schema.FromOutline {
		return
	}
	release := pass.Settings.Repository.ArgoCDVersion
	if argoCD := installationOf(pass); argoCD != nil {
		release = cmp.Or(argoCD.Version, release)
	}
	for _, field := range argoapi.UnknownFields(pass.Object, release) {
		hint := suggest.Hint(field.Key(), field.Siblings)
		switch {
		case !isDefinition && isRefusedAsSlip(pass, field):
			refused := rule.Error("Argo CD does not know this field, so a server-side apply refuses it%s", hint)
			pass.Report(field.Field, refused.OfKey().AsRefusal().Except("a newer Argo CD may know the field"))
		case isLeftToDefinitions(pass, field):
		case field.Since != (config.ArgoCDVersion{}):
			late := rule.Warning("this field came with Argo CD %s, so %s ignores it", field.Since, release)
			pass.Report(field.Field, late.OfKey().WayOut("Upgrade Argo CD first, or set argocdVersion to the release that runs."))
		// A release that is newer than the table has fields of its own.
		case hint != "" || !release.AtLeast(config.NewestArgoCD.Major, config.NewestArgoCD.Minor+1):
			pass.Report(field.Field, rule.Warning("Argo CD does not know this field, and %s%s", effectOf(field), hint).OfKey())
		}
	}
}

func isRefusedAsSlip(pass *rule.Pass, field argoapi.UnknownField) bool {
	isSlip := func(known string) bool {
		return known != field.Key() && schema.Compare(field.Key(), known) > schema.Similar
	}
	return slices.ContainsFunc(field.Siblings, isSlip) && !checks.ToleratesUnknown(pass) && pass.Apply().Strategy == deploy.ServerSide
}

// isLeftToDefinitions is true of a field that plan meets again, in the Application that it follows or generates.
func isLeftToDefinitions(pass *rule.Pass, field argoapi.UnknownField) bool {
	if !pass.App.IsPlanned() || pass.App.Role == deploy.Definitions {
		return false
	}
	kind := pass.Object.Kind().GroupKind()
	return kind == argoapi.ApplicationKind || (kind == argoapi.ApplicationSetKind && field.Path.Under("spec", "template", "spec"))
}

func effectOf(field argoapi.UnknownField) string {
	if field.Path.Under("spec", "source") || field.Path.Under("spec", "sources") {
		return "renders the source without it"
	}
	return "ignores it"
}
