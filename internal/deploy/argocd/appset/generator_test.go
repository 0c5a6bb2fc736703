package appset

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/redact"
	"github.com/preadmit/preadmit/internal/testenv"
)

func environment(t *testing.T) Environment {
	dir := testenv.Tree{
		"secret.yaml":                  "a: outside",
		"repo/apps/Fresh_Fish/a.yaml":  "{a: {b: 3000000}, list: [x]}",
		"repo/apps/bread/deep/a.yaml":  "[{a: {b: 1}}, {a: {b: 2}}]",
		"repo/apps/.hidden/empty.json": "",
		"repo/apps/link":               "-> bread",
		"repo/inside.yml":              "-> apps/Fresh_Fish/a.yaml",
		"repo/outside.yml":             "-> ../secret.yaml",
		"repo/scalar.txt":              "text",
		"repo/.git/config":             "a: token",
		"repo/git.yml":                 "-> .git/config",
	}.Write(t)
	return Environment{Tree: at(dir + "/repo"), Clusters: clusters, Parameters: func(kind string) ([]map[string]any, bool) {
		return []map[string]any{{"number": "7", "head": map[string]any{"sha": "abc"}}}, kind != "scmProvider"
	}}
}

func TestGenerators(t *testing.T) {
	env := environment(t)
	for _, c := range []struct{ name, generators, template, want string }{
		{"a list's values get a prefix, and unknown tags stay", `{list: {elements: [{a: x, values: {b: z}}]}}`, "{{ a }}{{values.b}}{{ c }}", "xz{{ c }}"},
		{"numbers are floats", `{list: {elements: [{a: 3000000}], elementsYaml: "- a: 2"}}`, "go:{{ .a }} {{ .b }}", "3e+06 <no value>; 2 <no value>"},
		{"a post selector sees flattened keys and any value", `{list: {elements: [{a: {b: "https://x"}}, {a: {b: z}}]}, selector: {matchLabels: {a.b: "https://x"}}}`, "go:{{ .a.b }}", "https://x"},
		{"NotIn holds for a missing key", `{list: {elements: [{a: x}, {a: z, b: c}]}, selector: {matchExpressions: [{key: b, operator: NotIn, values: [c]}]}}`, "{{a}}", "x"},
		{"no selector adds in-cluster", `{clusters: {}}`, "{{nameNormalized}}:{{project}}", "south-bay:; north:cold; in-cluster:"},
		{"a selector sees only Secrets", `{clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}}`, "{{name}}", "South_Bay; north"},
		{"values see the cluster", `{clusters: {selector: {matchLabels: {stage: prod}}, values: {v: "{{ .metadata.annotations.owner }}"}}}`, "go:{{ .values.v }}{{ index .metadata.labels `none` }}.", "otters."},
		{"flatList gives one set", `{clusters: {flatList: true}}`, "go:{{ range .clusters }}{{ .name }},{{ end }}", "South_Bay,north,in-cluster,"},
		{"directories skip dot folders and links", `{git: {directories: [{path: "apps/*"}]}}`, "{{path[0]}} {{path.basenameNormalized}}", "apps fresh-fish; apps bread"},
		{"exclusion wins in any order", `{git: {pathParamPrefix: p, directories: [{path: "*/F*", exclude: true}, {path: "apps/*"}]}}`, "go:{{ .p.path.segments }}", "[apps bread]"},
		{"files are flattened, and * crosses slashes", `{git: {files: [{path: "apps/*.yaml"}]}}`, "{{a.b}} {{list.0}} {{path}}", "3e+06 x apps/Fresh_Fish; 1 {{list.0}} apps/bread/deep; 2 {{list.0}} apps/bread/deep"},
		{"** needs a folder", `{git: {files: [{path: "apps/bread/deep/**/a.yaml"}]}}`, "x", ""},
		{"a folder stands for its files", `{git: {files: [{path: ./apps/}, {path: "*.y[!b]ml", exclude: true}, {path: apps/link, exclude: true}], values: {v: "{{ .path.filename }}"}}}`, "go:{{ .values.v }}", "empty.json"},
		{"a symlink within the repository is read", `{git: {files: [{path: inside.yml}]}}`, "{{list.0}} {{path}}", "x ."},
		{"a matrix fills its second generator", `{matrix: {generators: [{list: {elements: [{s: prod}, {s: trial}]}}, {clusters: {selector: {matchLabels: {stage: "{{ .s }}"}}, values: {a: "{{ .s }}", b: "{{ .name }}"}}}]}}`, "go:{{ .values.a }} {{ .values.b }}", "prod north; trial South_Bay"},
		{"the first of a matrix wins deeply", `{matrix: {generators: [{list: {elements: [{m: {a: 1}}]}}, {list: {elements: [{m: {a: 2, b: 3}}]}}]}}`, "go:{{ .m }}", "map[a:1 b:3]"},
		{"a merge keeps only the base's keys", `{merge: {mergeKeys: [k], generators: [{list: {elements: [{k: a, v: old}, {k: b, v: old}]}}, {list: {elements: [{k: b, v: new}, {k: c, v: new}]}}]}}`, "{{k}}={{v}}", "a=old; b=new"},
		{"a merge nests in a matrix", `{matrix: {generators: [{list: {elements: [{s: prod}]}}, {merge: {mergeKeys: [name], generators: [{clusters: {values: {a: "{{ .name }}", b: base}}}, {clusters: {selector: {matchLabels: {stage: "{{ .s }}"}}, values: {b: over}}}]}}]}}`, "go:{{ .values.a }} {{ .values.b }}", "South_Bay base; north over; in-cluster base"},
		{"configured parameters get values", `{pullRequest: {values: {v: "pr-{{number}}"}}}`, "{{values.v}} {{head.sha}}", "pr-7 abc"},
		{"a plugin repeats its input", `{plugin: {input: {parameters: {a: b}}}}`, "go:{{ .generator.input.parameters.a }} {{ .head.sha }}", "b abc"},
	} {
		t.Run(c.name, func(t *testing.T) {
			set := named(t, c.generators, c.template)
			expansion, err := Expand(t.Context(), set, env)
			if got := names(expansion); err != nil || got != c.want {
				t.Errorf("got %q, %v\nwant %q", got, err, c.want)
			}
			if !reflect.DeepEqual(set, named(t, c.generators, c.template)) {
				t.Error("the ApplicationSet changed")
			}
		})
	}
}

func TestGeneratorErrors(t *testing.T) {
	env := environment(t)
	const one = `{list: {elements: [{a: x}]}}`
	for _, c := range []struct{ generators, template, path, words string }{
		{`{list: {elements: [{a: 1}]}}`, "x", "list.elements[0].a", "only a string"},
		{`{list: {elementsYaml: "a: b"}}`, "x", "list.elementsYaml", "a list of maps"},
		{`{list: {}, selector: {matchExpressions: [{key: a, operator: Is}]}}`, "x", "selector.matchExpressions[0].operator", `"Is"`},
		{`{clusters: {selector: {matchLabels: {a: "{{x}}"}}}}`, "x", "clusters.selector.matchLabels.a", "not a valid label value"},
		{`{git: {}}`, "x", "git", "directories or files"},
		{`{git: {files: [{path: ../secret.yaml}]}}`, "x", "git.files[0].path", "outside the repository"},
		{`{git: {files: [{path: outside.yml}]}}`, "x", "git.files", "outside.yml: the symlink"},
		{`{git: {files: [{path: git.yml}]}}`, "x", "git.files", "git.yml: the symlink"},
		{`{git: {files: [{path: scalar.txt}]}}`, "x", "git.files", "a map or a list of maps"},
		{`{matrix: {generators: [` + one + `]}}`, "x", "matrix.generators", "exactly two"},
		{`{matrix: {generators: [` + one + `, {list: {elements: [{a: z}]}}]}}`, "x", "matrix", `"a", with different values`},
		{`{matrix: {generators: [{matrix: {generators: [{merge: {}}, {}]}}, {}]}}`, "x", "matrix.generators[0].matrix.generators[0].merge", "one level"},
		{`{merge: {mergeKeys: [values.a], generators: [{clusters: {}}, ` + one + `]}}`, "go:x", "merge.generators[0]", `same mergeKeys: {"values.a":null}`},
		{`{merge: {mergeKeys: [a], generators: [{list: {elements: [{a: "https://token@host"}, {a: "https://token@host"}]}}, ` + one + `]}}`,
			"x", "merge.generators[0]", "https://" + redact.Mask + "@host"},
		{`{merge: {mergeKeys: [name], generators: [{clusters: {values: {a: b}}}, {list: {elements: [{name: north, values: {a: c}}]}}]}}`, "go:x", "merge.generators[1]", "controller panic"},
	} {
		_, err := Expand(t.Context(), named(t, c.generators, c.template), env)
		wantError(t, err, "spec.generators[0]."+c.path, c.words)
	}
}

func TestTreeErrorStaysWrapped(t *testing.T) {
	cause := errors.New("unreachable")
	env := Environment{Tree: func(context.Context, string, string) (string, error) { return "", cause }}
	expansion, err := Expand(t.Context(), named(t, `{clusters: {}}, {git: {files: [{path: a}]}}`, "x"), env)
	wantError(t, err, "spec.generators[1].git.repoURL", "unreachable")
	if !errors.Is(err, cause) || len(expansion.Applications) > 0 {
		t.Errorf("got %v and %q", err, names(expansion))
	}
}

func TestCoverageIsReported(t *testing.T) {
	generators := `{matrix: {generators: [{clusters: {}}, {scmProvider: {}}]}}, {lists: {}},
 {clusters: {selector: {matchLabels: {stage: none}}}}, {list: {elements: [{a: x}]}}`
	got, err := Expand(t.Context(), named(t, generators, "{{a}}"), environment(t))
	if err != nil || len(got.Skipped) != 2 || len(got.Applications) != 1 {
		t.Fatal(got, err)
	}
	const want = "spec.generators[0].matrix.generators[1].scmProvider spec.generators[1] [spec.generators[2].clusters] spec.generators[3].list\n"
	if got := fmt.Sprintln(got.Skipped[0].Path, got.Skipped[1].Path, got.Unmatched, got.Applications[0].Generator); got != want {
		t.Errorf("got %s", got)
	}
}

func TestDuplicateNameLeavesTheOthers(t *testing.T) {
	expansion, err := Expand(t.Context(), named(t, `{list: {elements: [{a: x}, {a: x}, {a: z}]}}`, "{{a}}"), Environment{})
	wantError(t, err, "spec.template.metadata.name", `duplicate Application name "x"`)
	if got := names(expansion); got != "x; z" {
		t.Errorf("got %q", got)
	}
}

func TestIgnoredFoldersAreLeftOut(t *testing.T) {
	dir := testenv.Tree{".gitignore": "build/\n*.log\n", "new/a": "", "build/a": "", "logs/a.log": ""}.Write(t)
	if err := exec.Command(testenv.Program(t, "git"), "init", dir).Run(); err != nil {
		t.Fatal(err)
	}
	expansion, err := Expand(t.Context(), named(t, `{git: {directories: [{path: "*"}]}}`, "{{path}}"), Environment{Tree: at(dir)})
	if got := names(expansion); err != nil || got != "new" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSizeLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("this test uses up the budget of an expansion")
	}
	_, err := Expand(t.Context(), named(t, `{clusters: {}}`, "{{name}}"), Environment{Clusters: clusters, MaxApps: 2})
	wantError(t, err, "spec.generators[0].clusters", "more than 2 Applications")
	many := `{list: {elements: [` + strings.Repeat("{}, ", 400) + `]}}`
	_, err = Expand(t.Context(), named(t, `{matrix: {generators: [`+many+`, `+many+`]}}`, "x"), Environment{})
	wantError(t, err, "spec.generators[0].matrix", "more than 100000 combinations")
	longKey := testenv.Tree{"a.yaml": "? " + strings.Repeat("k", 1<<20) + "\n: [" + strings.Repeat("1,", 10_000) + "]"}.Write(t)
	_, err = Expand(t.Context(), named(t, `{git: {files: [{path: a.yaml}]}}`, "x"), Environment{Tree: at(longKey)})
	wantError(t, err, "spec.generators[0].git", "too much time or memory")
}

func TestClusterOf(t *testing.T) {
	secret := decode(t, `
apiVersion: v1
kind: Secret
metadata:
  labels: {argocd.argoproj.io/secret-type: cluster}
  annotations: {owner: otters, kubectl.kubernetes.io/last-applied-configuration: token}
data: {name: b2xk, server: aHR0cHM6Ly9ub3J0aA==}
stringData: {name: north, config: token}`)
	want := argoapi.Cluster{
		Name: "north", Server: "https://north", HasSecret: true, IsRendered: true,
		Labels: map[string]string{argoapi.SecretTypeLabel: "cluster"}, Annotations: map[string]string{"owner": "otters"},
	}
	if got, isCluster := argoapi.ClusterOf(secret); !isCluster || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	delete(secret, "metadata")
	if _, isCluster := argoapi.ClusterOf(secret); isCluster {
		t.Error("a Secret without the label is a cluster")
	}
}
