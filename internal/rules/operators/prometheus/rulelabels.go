package prometheus

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

var ruleLabels = &rule.Rule{
	ID:      "prometheus/rule-labels",
	Summary: "Quotes a number or boolean among a PrometheusRule's labels and annotations, in the author's own text.",
	Reason: "The CRD takes only strings there. Where the operator's optional webhook is installed it turns the value into one, " +
		"and the stored object no longer matches the manifest. Elsewhere the object is refused.",
	Upstream: prometheusUpstream,
	Link:     prometheusSource + "pkg/admission/jsonpatch.go",
	WayOut:   "Quote the value in the source.",
	Phase:    rule.Adjust,
	Kinds:    []schema.GroupKind{kindPrometheusRule},
	Run: func(pass *rule.Pass) {
		for _, group := range pass.Get("spec", "groups").Items() {
			quoteRuleValues(pass, group, "labels")
			for _, entry := range group.Get("rules").Items() {
				quoteRuleValues(pass, entry, "labels")
				quoteRuleValues(pass, entry, "annotations")
			}
		}
	},
}

func quoteRuleValues(pass *rule.Pass, holder manifest.Field, key string) {
	values, _ := holder.Map()[key].(map[string]any)
	allText := true
	for _, value := range values {
		if _, isText := value.(string); !isText {
			allText = false
		}
	}
	if allText {
		return
	}
	for _, entry := range holder.Get(key).Entries() {
		switch entry.Value.(type) {
		case bool, int64, float64:
			typed := pass.Object.Typed(entry.Path)
			pass.Set(entry, typed, rule.Edit{
				Finding: rule.Warning("quoted %s: a rule's %s must be strings", typed, key),
				Needs:   rule.NeedsAuthorsText,
				Flaw:    rule.Flaw{Cause: "a rule's " + key + " must be strings, so this one is refused unless the operator's webhook rewrites it", Effect: rule.HasError},
			})
		case []any, map[string]any:
			pass.Report(entry, rule.Warning("a rule's %s must be strings; this one is refused, or stored in Go's notation by the operator's webhook", key))
		}
	}
}
