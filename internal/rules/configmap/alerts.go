package configmap

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var alertRules = &rule.Rule{
	ID:      "configmap/alert-rules",
	Summary: "Warns of a Prometheus rule file in a ConfigMap that would not load.",
	Reason: "One bad rule keeps Prometheus from loading any file, and from starting. A key that has groups of alerts or recording rules " +
		"gets the checks of prometheus/promql, prometheus/alert-templates and prometheus/rule-fields, and those that the CRD makes of a " +
		"PrometheusRule: unknown fields, a missing expr, durations and repeated group names. Where the ConfigMap's name, labels or key " +
		"speak of Loki or VictoriaMetrics, whose dialects differ, it is left alone.",
	Upstream: "Prometheus 3.11",
	Link:     "https://github.com/prometheus/prometheus/blob/v3.11.3/model/rulefmt/rulefmt.go",
	WayOut:   "Correct the rule. promtool check rules shows the same.",
	Phase:    rule.Store,
	Kinds:    []schema.GroupKind{inventory.ConfigMap},
	Run: func(pass *rule.Pass) {
		for _, at := range pass.Get("data").Entries() {
			groups, isRuleFile := ruleGroupsIn(at.Text())
			if !isRuleFile || isForOtherRuler(pass.Object, at.Key()) {
				continue
			}
			// One slip of indentation breaks a rule in several ways.
			isReported := map[string]bool{}
			for _, v := range slices.Concat(schemaViolations(groups), prometheusRuleViolations(pass, groups)) {
				if entry := ruleAbove(v.At.Path).String(); !isReported[entry] {
					isReported[entry] = true
					pass.Report(at, rule.Warning("%s: %s", describePlace(groups, v.At.Path), v.Message).OfKey())
				}
			}
		}
	},
}

const notLoaded = ", so the file does not load"

// ruleGroupsIn goes by the content, since such keys often have no extension.
func ruleGroupsIn(text string) (groups manifest.Field, isRuleFile bool) {
	mayBeRuleFile := strings.Contains(text, "groups") && (strings.Contains(text, "alert") || strings.Contains(text, "record"))
	if !mayBeRuleFile || !groupsKey().MatchString(text) {
		return groups, false
	}
	file, err := manifest.ReadMap(manifest.Source{Data: []byte(text)})
	if err != nil {
		return groups, false
	}
	// Grafana's own alerts have groups of rules too, with a map under record.
	names := file.Get().Select("groups[].rules[].alert", "groups[].rules[].record")
	return file.Get("groups"), slices.ContainsFunc(names, func(name manifest.Field) bool { return name.Text() != "" })
}

var (
	groupsKey  = lazyPattern(`(?m)(^ *|\{\s*)"?groups"?:`)
	otherRuler = lazyPattern(`(?i)loki|victoria|vmalert|\bvm\b`)
)

func isForOtherRuler(o *manifest.Object, key string) bool {
	texts := append(checks.TextsBelow(o.Get("metadata", "labels")), o.Name(), key)
	return slices.ContainsFunc(texts, otherRuler().MatchString)
}

// ruleAbove cuts a path after groups[i].rules[j].
func ruleAbove(path manifest.Path) manifest.Path {
	const depth = 4
	return path[:min(len(path), depth)]
}

// describePlace names the rule, since a position in the ConfigMap leads only to the key.
func describePlace(groups manifest.Field, path manifest.Path) string {
	value, _ := ruleAbove(path).In(map[string]any{"groups": groups.Value})
	for _, name := range (manifest.Field{Value: value}).Select("alert", "record") {
		return fmt.Sprintf("%s (%.80s)", path, name.Text())
	}
	return path.String()
}

// These have the fields that Thanos and Mimir add.
var (
	groupFields = []string{
		"name", "interval", "query_offset", "limit", "rules", "labels",
		"partial_response_strategy", "source_tenants", "evaluation_delay", "align_evaluation_time_on_interval",
	}
	ruleFields = []string{"alert", "record", "expr", "for", "keep_firing_for", "labels", "annotations"}
)

// schemaViolations returns what the CRD would refuse in a PrometheusRule.
func schemaViolations(groups manifest.Field) (violations checks.Violations) {
	for _, repeat := range checks.Duplicates(manifest.Field{Value: map[string]any{"groups": groups.Value}}.Select("groups[].name")) {
		violations.Add(repeat, "an earlier group has the name %q too"+notLoaded, repeat.Text())
	}
	for _, group := range groups.Items() {
		violations = append(violations, fieldViolations(group, groupFields, "name")...)
		for _, entry := range group.Get("rules").Items() {
			if entry.Get("rules").IsSet() {
				violations.Add(entry, "a group is indented as a rule"+notLoaded)
			}
			violations = append(violations, fieldViolations(entry, ruleFields, "expr")...)
		}
	}
	return violations
}

func fieldViolations(at manifest.Field, known []string, required string) (violations checks.Violations) {
	for _, entry := range at.Entries() {
		if !slices.Contains(known, entry.Key()) {
			violations.Add(entry, "Prometheus has no such field"+notLoaded+"%s", suggest.Hint(entry.Key(), known))
		}
	}
	if at.Map() != nil && at.Get(required).IsBlankText() && len(violations) == 0 {
		violations.Add(at, "there is no %s"+notLoaded, required)
	}
	for _, wait := range at.Select("interval", "query_offset", "for", "keep_firing_for") {
		text := fmt.Sprint(wait.Value)
		if _, err := model.ParseDuration(text); err != nil && !manifest.MayBePlaceholder(text) {
			violations.Add(wait, "%.40q is not a duration such as 5m"+notLoaded, text)
		}
	}
	return violations
}

// prometheusRuleViolations runs the rules for a PrometheusRule on one that has these groups.
func prometheusRuleViolations(pass *rule.Pass, groups manifest.Field) (violations checks.Violations) {
	const ofOperator = ", so the webhook refuses the object, or the operator skips all its rules"
	standIn, err := manifest.ReadMap(manifest.Source{Data: manifest.YAML(map[string]any{
		"apiVersion": "monitoring.coreos.com/v1", "kind": "PrometheusRule", "spec": map[string]any{"groups": groups.Value},
	})})
	if err != nil {
		return nil
	}
	subject := &rule.Subject{Scope: pass.Scope, Object: standIn}
	for _, id := range []string{"prometheus/promql", "prometheus/alert-templates", "prometheus/rule-fields"} {
		if r, err := pass.AllRules.Find(id); err == nil {
			subject.Run(r, inventory.Inventory{})
		}
	}
	for i, record := range standIn.Records {
		if path := standIn.RecordPath(i); len(path) > 1 {
			violations.Add(manifest.Field{Path: path[1:]}, "%s", strings.Replace(record.Message, ofOperator, notLoaded, 1))
		}
	}
	return violations
}
