package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"text/template"

	"github.com/preadmit/preadmit/internal/testenv"
)

// exampleApplications returns, as JSON, the example Application and those that the ApplicationSet generates.
func exampleApplications(t *testing.T) []string {
	var application json.RawMessage
	readYAMLInto(t, testenv.Root("examples", "argocd", "application.yaml"), &application)
	var set struct {
		Spec struct {
			Generators []struct {
				Git struct{ Directories []struct{ Path string } }
			}
			Template json.RawMessage
		}
	}
	readYAMLInto(t, testenv.Root("examples", "argocd", "applicationset.yaml"), &set)
	dirs, err := filepath.Glob(testenv.Root(set.Spec.Generators[0].Git.Directories[0].Path))
	if err != nil || len(dirs) < 2 {
		t.Fatalf("the generator finds %v, %v", dirs, err)
	}
	generated := template.Must(template.New("").Option("missingkey=error").Parse(
		`{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", ` + string(set.Spec.Template[1:])))
	applications := []string{string(application)}
	for _, dir := range dirs {
		path, _ := filepath.Rel(testenv.Root(), dir)
		var text strings.Builder
		if err := generated.Execute(&text, map[string]map[string]string{"path": {"path": filepath.ToSlash(path), "basename": filepath.Base(dir)}}); err != nil {
			t.Fatal(err)
		}
		applications = append(applications, text.String())
	}
	return applications
}

// renderApplication runs the plugin as Argo CD would for an Application.
func renderApplication(t *testing.T, text string) string {
	var application struct {
		Metadata struct{ Name string }
		Spec     struct {
			Destination struct{ Namespace string }
			Source      struct {
				Path   string
				Plugin struct {
					Name       string
					Parameters json.RawMessage
				}
			}
		}
	}
	if err := json.Unmarshal([]byte(text), &application); err != nil {
		t.Fatal(err)
	}
	source := application.Spec.Source
	if source.Plugin.Name != "preadmit" {
		t.Fatalf("the plugin is %q", source.Plugin.Name)
	}
	return pluginCall(t, testenv.Root(), source.Path, string(source.Plugin.Parameters),
		"ARGOCD_APP_NAME="+application.Metadata.Name, "ARGOCD_APP_NAMESPACE="+application.Spec.Destination.Namespace).succeed(t).stdout
}

func TestArgoCDExamplesRender(t *testing.T) {
	testenv.Program(t, "helm")
	applications := exampleApplications(t)
	expectParts(t, renderApplication(t, applications[0]), "interval: 10s", addedAction)
	expectParts(t, renderApplication(t, applications[1]), `PAYMENT_MODE: "live"`)
	expectParts(t, renderApplication(t, applications[2]), "interval: 30s", addedAction)
	expectParts(t, strings.Join(applications, "\n"), "!ignoreDifferences")

	chart := call{program: "helm", args: []string{"template", ".", "--values", "values-prod.yaml"}, dir: testenv.Root("examples", "argocd", "charts", "storefront")}
	expectParts(t, chart.succeed(t).stdout, "relabelings:", "!action")
}

func TestArgoCDExamplesFitArgoCDsSchema(t *testing.T) {
	check := call{args: []string{"--schemas", testenv.Shared(t, "crds", "argo-cd")}}
	for _, check.stdin = range exampleApplications(t) {
		if got := check.succeed(t); got.stderr != "" {
			t.Error(got.stderr)
		}
		check.stdin = strings.Replace(check.stdin, `"plugin"`, `"plugins"`, 1)
		if got := check.run(t); got.code != 1 {
			t.Errorf("the schema is not applied: %+v", got)
		}
	}
}
