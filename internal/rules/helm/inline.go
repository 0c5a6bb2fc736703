package helm

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

var droppedValues = &rule.Rule{
	ID:      "helm/dropped-values",
	Summary: "Warns of an Application's values that others in the same source replace.",
	Reason: "Argo CD ignores values altogether when valuesObject is set. Of a key that the text of values states twice, and of a " +
		"parameter that is listed twice, only the last counts. A chart of Applications may repeat them on purpose, and is left alone.",
	Upstream: "Argo CD 3.5",
	Link:     "https://github.com/argoproj/argo-cd/blob/v3.4.3/pkg/apis/application/v1alpha1/values.go",
	WayOut:   "Join the two.",
	// It only reports. It runs in Store because Judge would keep every Application in memory until the end.
	Phase: rule.Store,
	Kinds: []schema.GroupKind{{Group: "argoproj.io", Kind: "Application"}, {Group: "argoproj.io", Kind: "ApplicationSet"}},
	Run: func(pass *rule.Pass) {
		spec := pass.Get("spec")
		for _, block := range spec.Select("source.helm", "sources[].helm", "template.spec.source.helm", "template.spec.sources[].helm") {
			values := block.Get("values")
			if block.Get("valuesObject").IsSet() {
				checkIgnoredValues(pass, values)
			} else if pass.Object.Template() == "" {
				checkRepeatedKeys(pass, values)
			}
			if pass.Object.Template() == "" {
				checkParameters(pass, block.Get("parameters").Items())
			}
		}
	},
}

func checkIgnoredValues(pass *rule.Pass, values manifest.Field) {
	if stated, err := manifest.ReadMap(manifest.Source{Data: []byte(values.Text())}); err == nil && stated.Get().Len() > 0 {
		pass.Report(values, rule.Warning("valuesObject is set too, so Argo CD ignores all of these").OfKey())
	}
}

func checkRepeatedKeys(pass *rule.Pass, values manifest.Field) {
	// Each branch of an ApplicationSet's template may state a key.
	if pass.Object.Kind().Kind == "ApplicationSet" && strings.Contains(values.Text(), "{{") {
		return
	}
	for _, slip := range deploy.ReplacedKeysIn(manifest.Source{Data: []byte(values.Text())}) {
		pass.Report(values, rule.Warning("the text states %s twice, so the first entry is dropped", slip.Path).OfKey())
	}
}

func checkParameters(pass *rule.Pass, parameters []manifest.Field) {
	values := map[string]string{}
	for _, parameter := range parameters {
		name, value := parameter.Get("name"), parameter.Get("value").Text()
		if earlier, isRepeated := values[name.Text()]; isRepeated && earlier != value {
			pass.Report(name, rule.Warning("the parameter %q is listed twice, so one of its values is dropped", name.Text()))
		}
		values[name.Text()] = value
	}
}
