package argocd

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	kjson "sigs.k8s.io/json"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/input/render/argosource"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

var unknownFields = &rule.Rule{
	ID:      "argocd/unknown-fields",
	Summary: "In plan, an Application's fields must be spelled as Argo CD knows them.",
	Reason: "The cluster drops an unknown field, so a chart is rendered without its misspelled valueFiles, and a misspelled selfHeal " +
		"heals nothing. This needs no CRD, and covers generated Applications. It is a warning, since a newer Argo CD may know the field.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "pkg/apis/application/v1alpha1/types.go",
	WayOut:   "Correct the field's name or indentation.",
	Phase:    rule.Judge,
	Kinds:    onlyApplications,
	Roles:    onDefinitions,
	Run: func(pass *rule.Pass) {
		for _, known := range applicationFields {
			for _, entry := range pass.Get(strings.Split(known.path, ".")...).Entries() {
				if !slices.Contains(known.keys, entry.Key()) {
					hint := suggest.Hint(entry.Key(), known.keys)
					pass.Report(entry, rule.Warning("Argo CD does not know this field, and ignores it%s", hint).OfKey())
				}
			}
		}
		for _, source := range applicationOf(pass.Object).Sources() {
			for _, path := range unknownInSource(source) {
				pass.Report(pass.Object.At(path), rule.Warning("Argo CD does not know this field, and renders the source without it").OfKey())
			}
		}
	},
}

var applicationFields = []struct {
	path string
	keys []string
}{
	{"spec", []string{
		"destination", "ignoreDifferences", "info", "project", "revisionHistoryLimit", "source", "sourceHydrator", "sources", "syncPolicy",
	}},
	{"spec.destination", []string{"name", "namespace", "server"}},
	{"spec.syncPolicy", []string{"automated", "managedNamespaceMetadata", "retry", "syncOptions"}},
	{"spec.syncPolicy.automated", []string{"allowEmpty", "enabled", "prune", "selfHeal"}},
	{"spec.syncPolicy.retry", []string{"backoff", "limit", "refresh"}},
}

func unknownInSource(source manifest.Field) (paths []manifest.Path) {
	text, _ := json.Marshal(source.Value) // It was read from YAML.
	// A source of the wrong type is not rendered, which is reported.
	unknown, _ := kjson.UnmarshalStrict(text, &argosource.Source{}, kjson.DisallowUnknownFields)
	for _, err := range unknown {
		if field, isField := errors.AsType[kjson.FieldError](err); isField {
			paths = append(paths, slices.Concat(source.Path, manifest.ParsePath(field.FieldPath(), source.Map())))
		}
	}
	return paths
}
