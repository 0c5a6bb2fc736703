package prometheus

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

const (
	rulesUpstream = upstream + " and Prometheus 3.11"
	rulesSource   = "https://github.com/prometheus/prometheus/blob/v3.11.3/"
	rulesSkipped  = ", so the webhook refuses the object, or the operator skips all its rules"
)

var promQL = &rule.Rule{
	ID:      "prometheus/promql",
	Summary: "Warns of an expression in a PrometheusRule that Prometheus's parser refuses.",
	Reason: "One bad expression stops every rule of the object. Without the optional webhook the only sign is a log line and an Event. " +
		"Other rulers take other dialects, so this is a warning; experimental syntax passes, and so does a LogQL pipeline.",
	Upstream: rulesUpstream,
	Link:     source + "pkg/operator/rules.go",
	WayOut:   "Correct the expression. If another ruler reads the object, exempt it from this rule.",
	// The rules for PrometheusRules only report. They run in Store because Judge would keep every such object in memory until the end.
	Phase: rule.Store,
	Kinds: []schema.GroupKind{kindPrometheusRule},
	Run: func(pass *rule.Pass) {
		for _, expression := range pass.Get("spec").Select("groups[].rules[].expr") {
			if text, isText := expression.Value.(string); isText {
				if problem := cachedExpressionProblem(text); problem != "" {
					checks.Report(pass, expression, rule.Warning("the expression does not parse (%s)"+rulesSkipped, problem))
				}
			}
		}
	},
}

// otherFunctions exist in Prometheus 2 or in newer releases, but not in the linked parser.
var otherFunctions = []string{"holt_winters", "start", "end", "range", "step", "max_of", "min_of", "start_timestamp"}

var cachedExpressionProblem = cached(expressionProblem)

func expressionProblem(text string) string {
	// The parser's time grows faster than the depth of an expression.
	const longest = 64 << 10
	if len(text) > longest {
		return ""
	}
	everything := parser.Options{
		EnableExperimentalFunctions: true, ExperimentalDurationExpr: true, EnableExtendedRangeSelectors: true, EnableBinopFillModifiers: true,
	}
	_, err := parser.NewParser(everything).ParseExpr(text)
	problems, _ := errors.AsType[parser.ParseErrors](err)
	if len(problems) == 0 {
		return ""
	}
	for _, problem := range problems {
		start := min(max(int(problem.PositionRange.Start), 0), len(text))
		word, _, _ := strings.Cut(text[start:], "(")
		isLogQL := strings.Contains(problem.Err.Error(), "'|'") && isLogPipeline(text, start)
		if isLogQL || slices.Contains(otherFunctions, strings.TrimSpace(word)) {
			return ""
		}
	}
	return fmt.Sprintf("at %s: %.160s", problems[0].PositionRange.StartPosInput(text, 0), problems[0].Err)
}

// streamSelector starts a LogQL query. Unlike most of PromQL's selectors it has no metric's name.
var streamSelector = regexp.MustCompile(`(?m)(^|\()\s*\{`)

// isLogPipeline reports whether the bar at an offset is LogQL's, and not an attempt at "or".
func isLogPipeline(text string, bar int) bool {
	return !strings.HasPrefix(text[bar:], "||") && streamSelector.MatchString(text[:bar])
}

var ruleFields = &rule.Rule{
	ID:      "prometheus/rule-fields",
	Summary: "Warns of a rule that is not either an alert or a recording rule.",
	Reason: "The CRD admits a rule with both or neither of alert and record, a recording rule with for, keep_firing_for or annotations, " +
		"braces in a record's name, and the label __name__. Prometheus refuses each, which stops every rule of the object.",
	Upstream: rulesUpstream,
	Link:     rulesSource + "model/rulefmt/rulefmt.go",
	WayOut:   "Give the rule either alert or record, and only the fields that go with it.",
	// Store saves memory, as for prometheus/promql.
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
	refuse := func(at manifest.Field, problem string) {
		checks.Report(pass, at, rule.Warning("%s"+rulesSkipped, problem))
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

var ruleLabels = &rule.Rule{
	ID:      "prometheus/rule-labels",
	Summary: "Quotes a number or boolean among a PrometheusRule's labels and annotations, in the author's own text.",
	Reason: "The CRD takes only strings there. Where the operator's optional webhook is installed it turns the value into one, and the " +
		"stored object no longer matches the manifest. Elsewhere the object is refused.",
	Upstream: upstream,
	Link:     source + "pkg/admission/jsonpatch.go",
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

func quoteRuleValues(pass *rule.Pass, parent manifest.Field, key string) {
	// Nearly all values are strings, so this first look avoids building their paths.
	values, _ := parent.Map()[key].(map[string]any)
	allText := true
	for _, value := range values {
		_, isText := value.(string)
		allText = allText && isText
	}
	if allText {
		return
	}
	for _, entry := range parent.Get(key).Entries() {
		switch entry.Value.(type) {
		case bool, int64, float64:
			typed := pass.Object.Typed(entry.Path)
			cause := "a rule's " + key + " must be strings, so this one is refused unless the operator's webhook rewrites it"
			pass.Set(entry, typed, rule.Edit{
				Finding: rule.Warning("quoted %s: a rule's %s must be strings", typed, key),
				Needs:   rule.NeedsAuthorsText,
				Flaw:    rule.Flaw{Cause: cause, Effect: rule.HasError},
			})
		case []any, map[string]any:
			pass.Report(entry, rule.Warning("a rule's %s must be strings; this one is refused, or stored in Go's notation by the operator's webhook",
				key))
		}
	}
}
