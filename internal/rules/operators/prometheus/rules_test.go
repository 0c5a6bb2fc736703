package prometheus_test

import (
	"strconv"
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func ruleWith(fields string) string {
	return MonitoringObject("PrometheusRule", "r", "spec: {groups: [{name: g, rules: [{"+fields+"}]}]}")
}

func TestPromQL(t *testing.T) {
	RunCases(t, "prometheus/*", Findings(func(expression string) string { return ruleWith("alert: A, expr: " + strconv.Quote(expression)) },
		`sum by (job) (rate(a{b=~"c|d"}[5m])) > 1`, "",
		`sum(a`, "warning ... rules[0].expr ... unclosed left parenthesis",
		`increase((a + b)[10m])`, "ranges only allowed",
		`a{b=~"(?!c)"}`, "error parsing regexp",
		`rat(a[5m])`, `unknown function with name "rat"`,
		``, "no expression",
		`sort_by_label(a, "b")`, "",
		`1 + holt_winters(a[5m], 0.5, 0.5)`, "",
		`count_over_time({app="a"} |= "error" [5m])`, "",
		`sum(rate({app="a"} | json | a =~ "b||c" [5m]))`, "",
		`up == 0 || a > 1`, "unexpected character: '|'",
		`{a="b"} || {a="c"}`, "unexpected character: '|'",
		`a{b="c"} | d`, "unexpected character: '|'",
		`a > ${LIMIT}`, "",
	))
}

func TestAlertTemplates(t *testing.T) {
	RunCases(t, "prometheus/*", Findings(func(text string) string {
		return ruleWith("alert: A, expr: 1, labels: {a: " + strconv.Quote(text) + "}")
	},
		`{{ $labels.pod }} {{ .Value | humanize | printf "%s" }} {{ $externalURL }}`, "",
		`{{ range query "up" }}{{ .Name }}{{ end }}`, "",
		`{{ $label.pod }}`, `warning ... labels.a ... undefined variable "$label"`,
		`{{ $value }`, "does not parse",
		`{{ if $value }}{{ $value | humanise }}{{ end }}`, `no function "humanise" ... did you mean "humanize"?`,
		`{{ .Values.team }}`, "no field .Values",
		`{{ if gt $value ${LIMIT} }}{{ end }}`, "",
	))
}

func TestRuleFields(t *testing.T) {
	RunCases(t, "prometheus/*", Findings(func(fields string) string { return ruleWith("expr: 1, " + fields) },
		`record: a, for: 0s, labels: {a: "{{"}`, "",
		`record: a, alert: A`, "warning ... both alert and record",
		`record: ""`, "neither alert nor record",
		`record: "a{b}"`, "braces",
		`record: a, keep_firing_for: 1m, annotations: {a: b}`, "no keep_firing_for AND no annotations",
		`alert: A, labels: {__name__: a}`, "cannot set this label",
	))
}
