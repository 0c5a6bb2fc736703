package fn_test

import (
	"errors"
	"reflect"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/preadmit/preadmit/fn"
)

const (
	listHead = "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n"
	listItem = `- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: settings
    namespace: shop
    annotations:
      internal.config.kubernetes.io/path: app.yaml
      internal.config.kubernetes.io/index: '2'
  data:
    port: 80
`
	hollow = "{apiVersion: v1, kind: Service, metadata: {name: hollow}}\n"
)

func resultsOf(t *testing.T, output []byte) framework.Results {
	t.Helper()
	var list struct{ Results framework.Results }
	if err := kyaml.Unmarshal(output, &list); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return list.Results
}

func TestResourceListGainsResults(t *testing.T) {
	input := listHead + listItem + "results:\n- message: earlier\n"
	got, err := fn.Normalize(t.Context(), []byte(input), fn.Config{})
	if err != nil || !strings.HasPrefix(string(got.Output), strings.Replace(input, "80", `"80"`, 1)) {
		t.Fatalf("%v\n%s", err, got.Output)
	}
	results := resultsOf(t, got.Output)
	if len(results) != 2 {
		t.Fatalf("results: %v", results)
	}
	want := &framework.Result{
		Message: results[1].Message, Severity: framework.Warning, Tags: results[1].Tags,
		ResourceRef: &kyaml.ResourceIdentifier{TypeMeta: kyaml.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, NameMeta: kyaml.NameMeta{Name: "settings", Namespace: "shop"}},
		Field:       &framework.Field{Path: "data.port", CurrentValue: 80, ProposedValue: "80"},
		File:        &framework.File{Path: "app.yaml", Index: 2},
	}
	if !reflect.DeepEqual(results[1], want) || want.Tags["rule"] != "repair/quote" {
		t.Errorf("got\n%s", got.Output)
	}
}

func TestResourceListInEveryLayout(t *testing.T) {
	for name, input := range map[string]string{
		"no final line end": listHead + "- " + strings.TrimSpace(hollow),
		"flow items":        strings.TrimSpace(listHead) + " [" + strings.TrimSpace(hollow) + "]\n",
		"JSON":              `{"apiVersion":"config.kubernetes.io/v1","kind":"ResourceList","items":[{"apiVersion":"v1","kind":"Service","metadata":{"name":"a"}}]}`,
		"null results":      "results:\n" + listHead + "- " + hollow,
	} {
		got, err := fn.Normalize(t.Context(), []byte(input), fn.Config{})
		if results := resultsOf(t, got.Output); !errors.Is(err, fn.ErrRefused) || len(results) != 1 || results[0].Severity != framework.Error {
			t.Errorf("%s: %v\n%s", name, err, got.Output)
		}
		if again, _ := fn.Normalize(t.Context(), got.Output, fn.Config{}); string(again.Output) != string(got.Output) {
			t.Errorf("%s: a second pass gives\n%s", name, again.Output)
		}
	}
}

func TestFunctionConfigInBothForms(t *testing.T) {
	for _, functionConfig := range []string{
		"{apiVersion: preadmit.dev/v1, kind: Preadmit, spec: {disable: [repair/*, server/*]}}",
		`{apiVersion: v1, kind: ConfigMap, data: {disable: "repair/*,server/*"}}`,
	} {
		input := listHead + listItem + "functionConfig: " + functionConfig + "\n"
		if got, err := fn.Normalize(t.Context(), []byte(input), fn.Config{}); err != nil || string(got.Output) != input {
			t.Errorf("%v\n%s", err, got.Output)
		}
	}
	got, err := fn.Normalize(t.Context(), []byte(listHead+listItem+"functionConfig: {apiVersion: v1, kind: ConfigMap, data: {disabel: a}}\n"), fn.Config{})
	if err == nil || !strings.Contains(err.Error(), `line 14: config: unknown key "disabel"; did you mean "disable"?`) || len(got.Output) > 0 {
		t.Errorf("a misspelled key gives %v", err)
	}
}

func TestRunFailsClosed(t *testing.T) {
	var out strings.Builder
	records, err := fn.Run(t.Context(), strings.NewReader(settings+"---\n"+hollow), &out, fn.Config{})
	if !errors.Is(err, fn.ErrRefused) || out.Len() > 0 || len(records) != 2 {
		t.Errorf("%v, %v, %q", err, records, out.String())
	}
	_, err = fn.Run(t.Context(), strings.NewReader(settings+"---\nkind: A\n"), &out, fn.Config{OnError: "warn"})
	if fault := (*fn.InputError)(nil); !errors.As(err, &fault) || fault.Position.Line != 8 || out.Len() > 0 {
		t.Errorf("%v, %q", err, out.String())
	}
}

func TestVersionsMayDifferBetweenConcurrentCalls(t *testing.T) {
	const gated = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {hostnameOverride: b, containers: [{name: c, image: d}]}}"
	var calls sync.WaitGroup
	for range 20 {
		for version, kept := range map[string]bool{"1.34": false, "1.37": true, "": true} {
			calls.Go(func() {
				got, err := fn.Normalize(t.Context(), []byte(gated), fn.Config{KubeVersion: version})
				if err != nil || (len(got.Records) == 0) != kept {
					t.Errorf("version %q: %v\n%s", version, err, got.Output)
				}
			})
		}
	}
	calls.Wait()
}

func TestFilterKeepsValuesAndUntouchedNodes(t *testing.T) {
	edited := kyaml.MustParse(settings + "  text: >+\n    one\n      two\n\n")
	if err := edited.SetAnnotations(map[string]string{"config.kubernetes.io/path": "settings.yaml"}); err != nil {
		t.Fatal(err)
	}
	untouched := kyaml.MustParse("apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n")
	var rules []string
	filter := fn.Filter{Report: func(r fn.Record) { rules = append(rules, r.Rule) }}
	got, err := filter.Filter([]*kyaml.RNode{edited, untouched})
	if err != nil || len(got) != 2 || got[1] != untouched || len(rules) != 1 {
		t.Fatalf("%v, %v, %v", got, rules, err)
	}
	if before, after := edited.GetDataMap()["text"], got[0].GetDataMap()["text"]; before != after {
		t.Errorf("%q became %q", before, after)
	}
	if _, err := filter.Filter([]*kyaml.RNode{kyaml.MustParse(hollow)}); !errors.Is(err, fn.ErrRefused) || !strings.Contains(err.Error(), "spec.ports") {
		t.Errorf("a refused object gives %v", err)
	}
}
