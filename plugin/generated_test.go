package plugin

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite plugin.yaml and docs/plugin-parameters.md")

const regenerate = "go test ./plugin -update"

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for name, want := range map[string]string{"plugin.yaml": pluginYAML(), "docs/plugin-parameters.md": parametersPage()} {
		if *update {
			if err := os.WriteFile(testenv.Root(name), []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(testenv.Root(name)); err != nil || string(got) != want {
			t.Errorf("%s is stale (%v); run: %s", name, err, regenerate)
		}
	}
}

func pluginYAML() string {
	var text strings.Builder
	text.WriteString(`# Generated from plugin/parameters.go by "` + regenerate + `".
# With a version, apps would have to name it. With a discover rule, the plugin would
# take over apps that never asked for it.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: preadmit
spec:
  generate:
    command: [preadmit, argocd, generate]
  parameters:
    static:
`)
	for _, g := range groups {
		for _, p := range g.parameters {
			fmt.Fprintf(&text, "      - name: %s\n        title: %q\n        tooltip: %q\n        collectionType: %s\n", p.name, g.title+": "+p.name, p.help, p.shape)
			if p.isSwitch {
				text.WriteString("        itemType: boolean\n")
			}
		}
	}
	return text.String()
}

func parametersPage() string {
	var text strings.Builder
	text.WriteString(`<!-- Generated from plugin/parameters.go by "` + regenerate + `". -->
# Plugin parameters

An Application gives these under ` + "`spec.source.plugin.parameters`" + `. [Argo CD](argocd.md) has the installation.

` + "```yaml" + `
plugin:
  name: preadmit
  parameters:
    - name: valueFiles
      array: [../common/values.yaml, values-prod.yaml]
    - name: parameters
      map: {image.tag: $ARGOCD_APP_REVISION}
    - name: skipCrds
      string: "true"
` + "```" + `

` + strings.ReplaceAll(`- An unknown or repeated parameter is an error. One with an empty value is ignored.
- A parameter of one source type selects that type, as a 'helm:', 'kustomize:' or 'directory:' block does. 'enableHelm', 'loadRestrictor' and those for Jsonnet select none.
- In 'valueFiles', 'parameters', 'stringParameters', 'fileParameters', 'images', 'commonLabels' and Jsonnet variables, the '$ARGOCD_APP_…' variables are filled in and '$$' gives '$'. Any other '$', such as '$1', is kept.
- 'namespace' and 'kubeVersion' default to those of the destination, and Helm gets them too.
- No path may be a URL or lead outside the repository.
`, "'", "`"))
	for _, g := range groups {
		fmt.Fprintf(&text, "\n## %s\n\n| Name | Given as | Meaning |\n|---|---|---|\n", g.title)
		for _, p := range g.parameters {
			given := "`" + string(p.shape) + "`"
			if p.isSwitch {
				given = "`string: \"true\"`"
			}
			fmt.Fprintf(&text, "| `%s` | %s | %s |\n", p.name, given, p.help)
		}
	}
	return text.String()
}
