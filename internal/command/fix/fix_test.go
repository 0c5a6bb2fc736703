package fix

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/command/check"
	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/testenv"
)

func configMap(name, rest string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n" + rest
}

func TestPrepare(t *testing.T) {
	const bare, quoted = "data:\n  zip: 01234 # A comment.\n", "data:\n  zip: \"01234\" # A comment.\n"
	const removesGeneration = "patches: [{target: {name: b}, patch: '- {op: remove, path: /metadata/generation}'}]\n"
	for name, c := range map[string]struct {
		files, want testenv.Tree
		leftAlone   string
		errors      int
	}{
		"plain files in several folders": {
			files: testenv.Tree{"one/a.yaml": configMap("a", bare), "two/b.yaml": configMap("b", bare), "two/c.yaml": configMap("c", quoted)},
			want:  testenv.Tree{"one/a.yaml": configMap("a", quoted), "two/b.yaml": configMap("b", quoted)},
		},
		"a resource that a patch depends on": {
			files: testenv.Tree{
				"base/kustomization.yaml": "resources: [a.yaml, b.yaml]\n", "prod/kustomization.yaml": "resources: [../base]\n" + removesGeneration,
				"base/a.yaml": configMap("a", bare), "base/b.yaml": configMap("b", "  generation: 1\n"),
			},
			want:      testenv.Tree{"base/a.yaml": configMap("a", quoted)},
			leftAlone: "base/b.yaml",
		},
		"a patch": {
			files: testenv.Tree{
				"kustomization.yaml": "resources: [a.yaml]\npatches: [{path: patch.yaml}]\n",
				"a.yaml":             configMap("a", quoted), "patch.yaml": configMap("a", bare),
			},
			leftAlone: "patch.yaml",
		},
		"an error is reported": {files: testenv.Tree{"a.yaml": configMap("a", "date: {}\n")}, errors: 1},
	} {
		t.Run(name, func(t *testing.T) {
			c.files[".git/HEAD"] = ""
			t.Chdir(c.files.Write(t))
			result, edits, err := Prepare(t.Context(), check.Checker{Pipeline: pipeline.New()}, []string{"."})
			if err != nil {
				t.Fatal(err)
			}
			got := testenv.Tree{}
			for _, edit := range edits {
				got[filepath.ToSlash(edit.Path)] = string(edit.After)
			}
			var leftAlone []string
			for _, skip := range result.Skipped {
				leftAlone = append(leftAlone, filepath.ToSlash(skip.Path))
			}
			if !maps.Equal(got, c.want) || strings.Join(leftAlone, " ") != c.leftAlone || result.Summary().Errors != c.errors {
				t.Errorf("the edits are %q, with %v left alone and %s", got, result.Skipped, result.Summary())
			}
		})
	}
}
