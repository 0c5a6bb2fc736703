package prometheus

import (
	"strings"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var ruleFields = &rule.Rule{
	ID:      "prometheus/rule-fields",
	Summary: "Warns of a rule that is not either an alert or a recording rule.",
	Reason: "The CRD admits a rule with both or neither of alert and record, a recording rule with for, keep_firing_for or annotations, " +
		"braces in a record's name, and the label __name__. Prometheus refuses each, which costs every rule of the object.",
	Upstream: rulesUpstream,
	Link:     rulesSource + "model/rulefmt/rulefmt.go",
	WayOut:   "Give the rule either alert or record, and only the fields that go with it.",
	// As for prometheus/promql.
	Phase: rule.Store,
	Kinds: []schema.GroupKind{kindPrometheusRule},
	Run: func(pass *rule.Pass) {
		for _, entry := range pass.Get("spec").Select("groups[].rules[]") {
			if entry.Map() != nil {
				checkRuleFields(pass, entry)
			}
		}
	},
}

func checkRuleFields(pass *rule.Pass, entry manifest.Field) {
	refuse := func(at manifest.Field, fault string) {
		checks.Report(pass, at, rule.Warning("%s"+rulesSkipped, fault))
	}
	fields := entry.Map()
	has := func(key string) bool { return fields[key] != nil && fields[key] != "" }
	if labels, _ := fields["labels"].(map[string]any); labels[model.MetricNameLabel] != nil {
		refuse(entry.Get("labels", model.MetricNameLabel), "a rule cannot set this label")
	}
	switch {
	case has("alert") && has("record"):
		refuse(entry.Get("record"), "the rule has both alert and record")
	case !has("alert") && !has("record"):
		refuse(entry, "the rule has neither alert nor record")
	case has("record"):
		if record := entry.Get("record"); strings.ContainsAny(record.Text(), "{}") {
			refuse(record, "the name of a recording rule cannot hold braces")
		}
		for _, wait := range entry.Select("for", "keep_firing_for") {
			if duration, err := model.ParseDuration(wait.Text()); err == nil && duration != 0 {
				refuse(wait, "a recording rule takes no "+wait.Key())
			}
		}
		if annotations := entry.Get("annotations"); annotations.Len() > 0 {
			refuse(annotations, "a recording rule takes no annotations")
		}
	}
}
