package configmap_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func holding(key string) func(string) string {
	return func(text string) string {
		return Document("v1", "ConfigMap", "shop/web", fmt.Sprintf("data: {%s: %q}", key, text))
	}
}

func TestJSON(t *testing.T) {
	RunCases(t, "configmap/*", Findings(holding("a.json"),
		`{"a": [1, 2]}`, "",
		"", "",
		"\ufeff{\"a\": 1}\r\n", "",
		"{\n\"a\": 1,\n}", "warning ... data[a.json]: line 3: invalid JSON: invalid character '}'",
		"{\r\n\"a\": 1\r\n\"b\": 2}", "line 3: invalid JSON",
		"{\"a\": {\n\"b\": 1}\n", "line 2: invalid JSON: the text ends",
		`{"a": 1}}`, "invalid JSON",
		`{"url": "https://example.com", "a": 1,}`, "invalid JSON",
		"{\"a\": 1}\n{\"a\": 2}\n", "",
		"// why\n{\"a\": /* how */ 1,\n# what\n\"b\": [1,],}", "",
		"// why\n{\"a\": 1\n\"b\": 2}", "line 3: invalid JSON",
		`{"port": ${PORT}, "host": {{ .Host }}, "n": $COUNT, "m": %(m)s}`, "",
		`{"host": "{{ env "HOST" }}"}`, "",
		`{"a": [{{ range . }}"b",{{ end }}]}`, "",
		"{\"a\": 1,\n{% if b %}\n\"b\": 2\n{% endif %}\n}", "",
		`{"legend": "{{instance}}", "source": "${datasource}" "a": 1}`, "invalid JSON",
		"{a: 1}", "",
		"filled in later", "",
	))
}

func TestYAML(t *testing.T) {
	RunCases(t, "configmap/*", Findings(holding("a.yml"),
		"a: 1\n---\nb: !secret c\nd: &e [1]\nf: *e\n", "",
		"a:\n  b: 1\n c: 2\n", "invalid YAML: did not find expected key",
		"a: 1\nb: c: d\n", "line 2: invalid YAML: mapping values are not allowed",
		"a:\n\tb: 1\n", "line 2: invalid YAML",
		"a: 1\n---\nb: [\n", "invalid YAML",
		"a:\n  b: 1\n  b: 2\n", "states a.b twice ... a.yml:2",
		"a: 1\na: 1\n", "",
		"a: {{ .A }}:{{ .B }}\nb: %PORT%\n", "",
		"{{ if .A }}\na: 1\n{{ else }}\na: 2\n{{ end }}\n", "",
		"a:\n  b: 1\n${MORE}\n", "",
	))
}

func TestTOML(t *testing.T) {
	RunCases(t, "configmap/*", Findings(holding("a.toml"),
		"[a]\nb = 'c'\n", "",
		"[a]\nb = c\n", "line 2: invalid TOML",
		"a = 1\na = 2\n", "line 2: invalid TOML",
		"port = ${PORT}\n", "",
		"a = "+strings.Repeat("[", 5000), "",
	))
	RunCases(t, "configmap/*", Findings(holding("a.toml.tmpl"), "b = c", ""))
}

func TestASecretIsNotQuoted(t *testing.T) {
	const want = "line 1: the text does not parse as a .toml file [configmap/file-syntax]"
	encoded := base64.StdEncoding.EncodeToString([]byte("password = hunter"))
	RunCases(t, "configmap/*", Findings(func(line string) string { return SecretWith("shop/web", line) },
		"stringData: {a.toml: password = hunter}", want,
		"data: {a.toml: "+encoded+"}", want,
		"data: {a.toml: '<path:a#b>'}", "",
	))
}

func TestTheOldTextDecides(t *testing.T) {
	file := holding("a.json")
	RunCases(t, "configmap/*", []Case{
		{Name: "never parsed", Settings: Holding(t, file(`{"a": 1,}`)), Input: file(`{"a": 2, "b": 3,}`)},
		{Name: "parsed", Settings: Holding(t, file(`{"a": 1}`)), Input: file(`{a: 1}`), Want: []string{"invalid JSON"}},
		{Name: "was a template", Settings: Holding(t, file(`{"a": $A}`)), Input: file(`{"a": $A,}`), Want: []string{"invalid JSON"}},
	})
}

func TestAlertRules(t *testing.T) {
	rules := func(entry string) string {
		return holding("alerts")("groups:\n- name: web\n  rules:\n  - {" + entry + "}\n")
	}
	RunCases(t, "configmap/*", Findings(rules,
		"alert: Down, expr: up == 0, for: 5m, labels: {page: true}", "",
		"record: 'job:up', expr: 1", "",
		"alert: Down, expr: up = 0", "groups[0].rules[0].expr (Down): the expression does not parse ... so the file does not load",
		"alert: Down, expr: up, annotations: {a: '{{ $lables.job }}'}", "$lables ... so the file does not load",
		"alert: Down, record: down, expr: up", "both alert and record, so the file does not load",
		"alert: Down, expr: up, from: 5m", `groups[0].rules[0].from (Down): Prometheus has no such field ... "for"`,
		"alert: Down, exp: up", `did you mean "expr"`,
		"alert: Down, annotations: {expr: up}", "there is no expr",
		"alert: Down, expr: up, for: 5", "is not a duration",
		"alert: Down, expr: up, for: '${WAIT}'", "",
		"alert: Down, expr: up}\n  - {name: db, rules: []", "rules[1]: a group is indented as a rule",
		"uid: a, title: Down, record: {metric: a}", "",
	))
	twice := "groups:\n- {name: a, rules: [{alert: A, expr: up}]}\n- {name: a, rules: []}\n"
	RunCases(t, "configmap/*", Findings(holding("a.yaml"), twice, `groups[1].name: an earlier group has the name "a"`))
	RunCases(t, "configmap/*", Findings(holding("loki-rules.yaml"), twice, ""))
}
