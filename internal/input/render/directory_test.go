package render

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/preadmit/preadmit/internal/input/render/directory"
)

func TestDirectorySelectsFilesAsArgoCDDoes(t *testing.T) {
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	dir := tree{
		".hidden.yml":     configMap("hidden"),
		"a.yaml":          configMap("a"),
		"b.json":          `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}}`,
		"broken.yaml":     configMap("[broken"),
		"link.yaml":       "-> sub/c.yaml",
		"list.yaml":       "---\n# empty\n---\napiVersion: v1\nkind: List\nitems: []\n",
		"sub/c.yaml":      configMap("c"),
		"sub/deep/d.yaml": configMap("d"),
		"wide.yaml":       utf16(configMap("wide")),

		".preadmit.yaml": "apiVersion: preadmit.dev/v1\nkind: Preadmit\nmetadata: {name: config}\n",
		"dangling.yaml":  "-> nowhere",
		"dashboard.json": `{"panels": []}`,
		"empty.yaml":     "",
		"linked":         "-> sub",
		"notes.txt":      configMap("notes"),
		"playbook.yaml":  "- hosts: all\n",
		"shout.YAML":     configMap("shout"),
		"skip.jsonnet":   "// +argocd:skip-file-rendering\n{}",
		"skip.yaml":      utf16("# +argocd:skip-file-rendering\n" + configMap("skip")),
		"template.yaml":  "{{ .Values }}: [",
		"values.yaml":    "replicas: 2\n",
	}.Write(t)
	t.Chdir(dir)
	for name, test := range map[string]struct {
		path    string
		options directory.Options
		want    string
	}{
		"the top level by default": {".", directory.Options{}, ".hidden.yml a.yaml b.json broken.yaml link.yaml list.yaml wide.yaml"},
		"a star crosses folders":   {".", directory.Options{Recurse: true, Include: "sub/*"}, "sub/c.yaml sub/deep/d.yaml"},
		"exclude beats include":    {".", directory.Options{Recurse: true, Include: "{a.yaml,sub/*}", Exclude: "*/deep/*"}, "a.yaml sub/c.yaml"},
		"any extension":            {".", directory.Options{DisableExtensionFilter: true, Include: "*.{txt,YAML}"}, "notes.txt shout.YAML"},
		"through a symlink":        {"linked", directory.Options{}, "linked/c.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := Render(t.Context(), test.path, Options{Directory: test.options})
			var names []string
			for _, source := range result.Sources {
				names = append(names, filepath.ToSlash(source.Name))
			}
			if got := strings.Join(names, " "); got != test.want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		})
	}
}

func TestDirectoryFaults(t *testing.T) {
	dir := tree{
		"repo/link/a.yaml": "-> ../../two/a.yaml",
		"two/a.yaml":       configMap("a"), "two/b.yaml": configMap("b"),
	}.Write(t)
	t.Chdir(dir)
	for _, err := range []error{
		refused(t, "repo/link", Options{Root: "repo"}, "a.yaml: this path leads outside"),
		refused(t, "two", Options{MaxSize: int64(len(configMap("a"))) + 1}, "two: the input is larger"),
		refused(t, "two/a.yaml", Options{MaxSize: 5}, "a.yaml: the input is larger"),
	} {
		if !isInputError(err) {
			t.Errorf("not an input error: %v", err)
		}
	}
	if err := refused(t, "two", Options{Directory: directory.Options{Include: "[a"}}, "is not a glob"); isInputError(err) {
		t.Errorf("a bad option is not the input's fault: %v", err)
	}
}
