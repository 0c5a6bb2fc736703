package prometheus

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

const (
	rulesUpstream = prometheusUpstream + " and Prometheus 3.11"
	rulesSource   = "https://github.com/prometheus/prometheus/blob/v3.11.3/"
	rulesSkipped  = ", so the webhook refuses the object, or the operator skips all its rules"
)

var promQL = &rule.Rule{
	ID:      "prometheus/promql",
	Summary: "Warns of an expression in a PrometheusRule that Prometheus's parser refuses.",
	Reason: "One bad expression costs every rule of the object. Without the optional webhook the only sign is a log line and an Event. " +
		"Other rulers take other dialects, so this is a warning; experimental syntax passes, and so does a LogQL pipeline.",
	Upstream: rulesUpstream,
	Link:     prometheusSource + "pkg/operator/rules.go",
	WayOut:   "Correct the expression. If another ruler reads the object, exempt it from this rule.",
	// It only reports, but in the phase Judge every PrometheusRule would stay in memory until the whole input is read.
	Phase: rule.Store,
	Kinds: []schema.GroupKind{kindPrometheusRule},
	Run: func(pass *rule.Pass) {
		for _, expression := range pass.Get("spec").Select("groups[].rules[].expr") {
			if text, isText := expression.Value.(string); isText {
				if fault := expressionFaults.of(text); fault != "" {
					checks.Report(pass, expression, rule.Warning("the expression does not parse (%s)"+rulesSkipped, fault))
				}
			}
		}
	},
}

// otherFunctions are those of Prometheus 2, and of releases after the parser's own.
var otherFunctions = []string{"holt_winters", "start", "end", "range", "step", "max_of", "min_of", "start_timestamp"}

var expressionFaults = &verdicts{judge: expressionFault}

func expressionFault(text string) string {
	// The parser's time grows faster than the depth of an expression.
	const longest = 64 << 10
	if len(text) > longest {
		return ""
	}
	everything := parser.Options{EnableExperimentalFunctions: true, ExperimentalDurationExpr: true, EnableExtendedRangeSelectors: true, EnableBinopFillModifiers: true}
	_, err := parser.NewParser(everything).ParseExpr(text)
	faults, _ := errors.AsType[parser.ParseErrors](err)
	if len(faults) == 0 {
		return ""
	}
	for _, fault := range faults {
		start := min(max(int(fault.PositionRange.Start), 0), len(text))
		word, _, _ := strings.Cut(text[start:], "(")
		if (strings.Contains(fault.Err.Error(), "'|'") && isLogPipeline(text, start)) || slices.Contains(otherFunctions, strings.TrimSpace(word)) {
			return ""
		}
	}
	return fmt.Sprintf("at %s: %.160s", faults[0].PositionRange.StartPosInput(text, 0), faults[0].Err)
}

// streamSelector starts a LogQL query. Unlike most of PromQL's selectors it has no metric's name.
var streamSelector = regexp.MustCompile(`(?m)(^|\()\s*\{`)

// isLogPipeline reports whether the bar at an offset is LogQL's, and not an attempt at "or".
func isLogPipeline(text string, bar int) bool {
	return !strings.HasPrefix(text[bar:], "||") && streamSelector.MatchString(text[:bar])
}
