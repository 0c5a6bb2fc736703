package appset

import (
	"reflect"
	"testing"
)

func TestCompleteApplication(t *testing.T) {
	set := decode(t, `
metadata: {name: set, namespace: argocd}
spec:
  goTemplate: true
  generators:
  - list:
      elements: [{app: fig}]
      template:
        metadata: {labels: {from: generator}}
        spec: {project: "", source: {helm: {valuesObject: {"{{ .app }}": 3, gone: null, kept: 1.5}}}, destination: {namespace: inner}}
  template:
    metadata: {name: "{{ .app }}", namespace: other, labels: {from: set, tier: web}}
    spec:
      project: shop
      source: {path: chart, helm: {valueFiles: [a.yaml], valuesObject: {outer: true}}}
      destination: {name: north, namespace: outer}
  templatePatch: |
    metadata: {finalizers: [mine], labels: {tier: null}}
    spec:
      project: admin
      revisionHistoryLimit: 2
      source: {helm: {valueFiles: [{{ .app }}.yaml], valuesObject: {added: {a: b}}}}
`)
	want := decode(t, `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: fig, namespace: argocd, labels: {from: generator}, finalizers: [mine, resources-finalizer.argocd.argoproj.io]}
spec:
  project: shop
  revisionHistoryLimit: 2
  source: {path: chart, helm: {valueFiles: [fig.yaml], valuesObject: {fig: 3, kept: 1.5, added: {a: b}}}}
  destination: {name: north, namespace: inner}
`)
	expansion, err := Expand(t.Context(), set, Environment{})
	if err != nil {
		t.Fatal(err)
	}
	if got := expansion.Applications[0].Manifest; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestEmptyPatchChangesNothing(t *testing.T) {
	set := named(t, `{list: {elements: [{a: x}]}}`, "go:{{ .a }}")
	set["spec"].(map[string]any)["templatePatch"] = "{{ if .b }}spec: {}{{ end }}\n"
	if expansion, err := Expand(t.Context(), set, Environment{}); err != nil || names(expansion) != "x" {
		t.Errorf("got %q, %v", names(expansion), err)
	}
}

func TestTemplateErrors(t *testing.T) {
	const list = "generators: [{list: {elements: [{a: x}]}}], "
	for _, c := range []struct{ spec, path, words string }{
		{list + `goTemplate: true, goTemplateOptions: [missingkey=error], template: {spec: {project: "{{ .b }}"}}`, "spec.template.spec.project", `line 1 of the template: at <.b>: map has no entry for key "b"`},
		{list + `goTemplate: true, goTemplateOptions: [strict]`, "spec.goTemplateOptions[0]", "controller panic"},
		{`goTemplate: true, generators: [{list: {elements: [{a: x}], template: {metadata: {name: "{{ a }}"}}}}]`, "spec.generators[0].list.template.metadata.name", `function "a" not defined`},
		{list + `template: {metadata: {name: "{{a}} {{"}}`, "spec.template.metadata.name", "never closed"},
		{list + `template: {spec: {project: p}}`, "spec.template.metadata.name", "no name"},
		{list + `templatePatch: "metadata: {labels: {a: 1}}"`, "spec.templatePatch", "does not fit"},
		{list + `templatePatch: "[a]"`, "spec.templatePatch", "not a map"},
		{list + `template: {spec: {source: {helm: {valuesObject: {a: {b: c}}}}}}, templatePatch: "spec: {source: {helm: {valuesObject: {a: {d: e}}}}}"`, "spec.templatePatch", "valuesObject.a"},
	} {
		_, err := Expand(t.Context(), decode(t, "spec: {"+c.spec+"}"), Environment{})
		wantError(t, err, c.path, c.words)
	}
}
