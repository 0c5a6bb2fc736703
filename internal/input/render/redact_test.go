package render

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/input/render/helm"
)

func TestHelmErrorsHoldNoValues(t *testing.T) {
	const values = `{p: hunter2, table: {password: hunter2}, dsn: "db://u:hunter2/x@db", text: "hunter2 {{ .Values.hunter2.hunter2 }}", broken: "{{ hunter2 }}"}`
	withEachHelm(t, func(t *testing.T) {
		for _, test := range []struct{ template, chart, schema, set, want string }{
			{template: "a: *hunter2", want: "app/templates/a.yaml: error converting YAML to JSON: yaml: unknown anchor"},
			{template: "a: {{ `{{hunter2}}` }}", want: "invalid map key"},
			{template: "a: !!int hunter2", want: "app/templates/a.yaml"},
			{template: "a: 1\nb: c: hunter2", want: "yaml: line 2: mapping values are not allowed in this context$"},
			{template: "{{ range .Values.p }}{{ end }}", want: "at <.Values.p>: range can't iterate over … (the rest is hidden, as it may quote values; run helm itself to see it)$"},
			{template: `{{ fail "bad \x1b[2J" }}`, set: "table=hunter2", want: "(app/templates/a.yaml:1:3): bad"},
			{template: `{{ define "h" }}{{ .Values.x.y }}{{ end }}{{ include "h" . }}`, want: "a.yaml:1:26: at <.Values.x.y>: nil pointer evaluating interface {}.y$"},
			{template: `{{ include "gone" . }}`, want: `no template "gone" associated with template "gotpl"$`},
			{template: "{{ include .Values.p . }}", want: "at <include .Values.p .>: error calling include"},
			{template: "{{ b64enc .Values.table }}", want: "expected string; got map[string]interface {}$"},
			{template: `{{ eq 1 "hunter2" }}`, want: "at <eq …>: error calling eq: incompatible types for comparison"},
			{template: "{{ nothing }}", want: `(app/templates/a.yaml:1): function "nothing" not defined$`},
			{template: "{{ tpl .Values.text . }}", want: "at <tpl .Values.text .>: error calling tpl … nil pointer evaluating"},
			{template: "{{ tpl .Values.broken . }}", want: "cannot parse template … not defined"},
			{template: "{{ urlParse .Values.dsn }}", want: "error calling urlParse: unable to parse url"},
			{template: "{{ mustToDate .Values.p .Values.dsn }}", want: "error calling mustToDate: …"},
			{set: "p={a}hunter2", want: "--set"},
			{chart: "kubeVersion: '>=9'", want: "requires kubeVersion: >=9 which is incompatible with Kubernetes v1."},
			{schema: `{"properties": {"p": {"pattern": "^a$"}}}`, want: "at '/p': the value does not match pattern '^a$'$"},
			{schema: `{"properties": {"p": {"type": "integer"}}, "required": ["q"]}`, want: "missing property 'q' - at '/p': got string, want integer$"},
			{schema: `{"additionalProperties": {"not": {"const": 1}}}`, set: "a: hunter2=1", want: "'not' failed"},
		} {
			files := tree{"Chart.yaml": chartYAML + test.chart, "values.yaml": values, "templates/a.yaml": test.template}
			if test.schema != "" {
				files["values.schema.json"] = test.schema
			}
			_, err := Render(t.Context(), files.Write(t), Options{Helm: helm.Options{Set: []string{test.set}}})
			// A "$" in want stands for the end.
			if !isInputError(err) || !strings.Contains(err.Error()+"$", test.want) || strings.Contains(err.Error(), "hunter2") || strings.ContainsAny(err.Error(), "\n\x1b") {
				t.Errorf("got %q\nwant %q", err, test.want)
			}
		}
	})
}

func TestKustomizeErrorsHoldNoValues(t *testing.T) {
	skipIfShort(t)
	secret := "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {p: hunter2}\n"
	for i, test := range []struct{ kustomization, file, want string }{
		{"secretGenerator: [{name: s, literals: [hunter2]}]", "", "expected key=value"},
		{"secretGenerator: [{name: s, literals: [a=hunter2, a=hunter2]}]", "", "illegally repeats the key `a`"},
		{"secretGenerator: [{name: s, literals: [a=hunter2], files: [gone]}]", "", "gone"},
		{"secretGenerator: [{name: s, files: [password=hunter2]}]", "", "password=(secret)"},
		{"secretGenerator: [{name: s, envs: [a.yaml]}]", "a=hunter2\xff", "invalid utf8"},
		{"resources: [a.yaml]", "apiVersion: v1\nkind: Secret\nmetadata: {annotations: {a: hunter2}}", "missing metadata.name"},
		{"resources: [a.yaml]", secret + "data: {a: *hunter2}", "unknown anchor"},
		{"resources: [a.yaml]", secret + "data: {a: {{hunter2}}}", "invalid map key"},
		{"resources: [a.yaml]", secret + "data: {a: !!int hunter2}", "cannot decode"},
		{"resources: [a.yaml]", secret + "--- hunter2\n", "invalid document separator"},
		{"resources: [a.yaml]", "hunter2", "a.yaml"},
		{"resources: [a.yaml]\npatches: [{patch: 'stringData: {p: hunter2}'}]", secret, "unable to parse SM or JSON patch"},
		{"resources: [a.yaml]\npatches: [{patch: '- {op: add, path: /a, value: hunter2}'}]", secret, "must specify a target"},
		{"resources: [a.yaml]\npatches: [{path: a.yaml, patch: 'a: hunter2'}]", secret, "can't be set at the same time"},
		{"resources: [a.yaml]\npatchesStrategicMerge: ['stringData: {p: hunter2}']", secret, "not a valid object"},
		{"resources: [a.yaml]\npatchesJson6902: [{target: {name: s}, patch: '[hunter2'}]", secret, "invalid character"},
		{"resources: [a.yaml]\npatches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: [hunter2]}'}]", secret, "wrong"},
		{"resources: [a.yaml]\nreplacements: [{source: {kind: Secret, fieldPath: stringData.p, options: {delimiter: /, index: 3}}, targets: [{select: {kind: Secret}}]}]", secret, "out of bounds"},
		{"resources: [a.yaml]\nreplacements: [{source: {kind: Secret, fieldPath: stringData.p.q}, targets: [{select: {kind: Secret}}]}]", secret, "replacement source"},
		{"transformers: ['stringData: {p: hunter2}']", "", "not a valid object"},
		{"secretGenerator: [{name: s, envs: [a.yaml]}]", "# a comment\r\na=b\r\npassword: hunter2", "a.yaml:3: a line of a secretGenerator's env file must be KEY=VALUE"},
		{"configMapGenerator: [{name: s, envs: [a.yaml]}]", "p: hunter2\np: hunter2", "illegally repeats the key"},
		{"resources: [a.yaml, ./a.yaml]", secret, "already registered id: Secret.v1.[noGrp]/s.[noNs]"},
		{"resources: [a.yaml]", secret + "a: b: hunter2", "'a.yaml': MalformedYAMLError: yaml: line 5: mapping values are not allowed in this context$"},
		{"resources: [gone.yaml]", "", "gone.yaml: no such file or directory"},
		{"resources: [../composed/kustomization.yaml]", "", "is not in or below"},
		{"components: [gone]", "", "gone: no such file or directory"},
		{"patches: [{path: gone.yaml}]", "", "gone.yaml: no such file or directory"},
		{"patches: [{path: a.yaml}]", secret, "no matches for Id Secret.v1.[noGrp]/s.[noNs]; failed to find unique target"},
		{"secretGenerator: [{name: s, behavior: merge, literals: [a=hunter2]}]", "", "the generated Secret s does not exist; cannot merge or replace"},
		{"resources: [a.yaml]\npatches: [{target: {name: s}, patch: '- {op: replace, path: /a/b, value: hunter2}'}]", secret, "doc is missing path: /a/b"},
		{"resources: [a.yaml]\nreplacements: [{source: {kind: Secret}, targets: [{select: {kind: Secret}, fieldPaths: [a.b]}]}]", secret, `unable to find field "a.b"`},
	} {
		dir := tree{
			"plain/kustomization.yaml": test.kustomization, "plain/a.yaml": test.file,
			"part/kustomization.yaml": "kind: Component\n" + test.kustomization, "part/a.yaml": test.file,
			"composed/kustomization.yaml": "components: [../part]",
		}.Write(t)
		t.Chdir(dir)
		for _, app := range []string{"plain", "composed"} {
			_, err := Render(t.Context(), app, Options{})
			if err == nil || !strings.Contains(err.Error()+"$", test.want) || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "104 117 110") {
				t.Errorf("case %d: %v", i, err)
			}
		}
	}
}
