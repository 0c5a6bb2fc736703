package rules

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

var ruleLabels = &Rule{
	ID:      "prometheus/rule-labels",
	Summary: "Quotes a number or boolean among a PrometheusRule's labels and annotations.",
	Reason: "The CRD takes only strings there. Where the operator's optional webhook is installed it turns the value into one, " +
		"and the stored object no longer matches the manifest. Elsewhere the object is refused.",
	Upstream: prometheusUpstream,
	WayOut:   "Quote the value in the source.",
	kinds:    []schema.GroupKind{kindPrometheusRule},
	apply: func(c *Context) {
		for _, group := range c.Get("spec", "groups").Items() {
			c.quoteRuleValues(group, "labels")
			for _, rule := range group.Get("rules").Items() {
				c.quoteRuleValues(rule, "labels")
				c.quoteRuleValues(rule, "annotations")
			}
		}
	},
}

func (c *Context) quoteRuleValues(holder manifest.Field, key string) {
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
			typed := c.Object.Typed(entry.Path)
			c.Set(entry, typed, Warning("quoted %s: a rule's %s must be strings", typed, key))
		case []any, map[string]any:
			c.Report(entry, Warning("a rule's %s must be strings; this one is refused, or stored in Go's notation by the operator's webhook", key))
		}
	}
}
