package plan

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	. "github.com/preadmit/preadmit/internal/deploy/argocd/argocdtest"
	"github.com/preadmit/preadmit/internal/report"
	"github.com/preadmit/preadmit/internal/testenv"
)

// planOf plans a repository. With a change, it plans that against the first commit; empty text removes a file.
func planOf(t *testing.T, files, change testenv.Tree) report.Report {
	t.Helper()
	p := Planner{Pipeline: pipeline.New()}
	p.Store = Checkout(t, files)
	for path, text := range change {
		p.Base = "main"
		err := os.Remove(path)
		if text != "" {
			err = os.WriteFile(path, []byte(text), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	result, err := p.Run(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// summarize has a line for each failure, new record and change.
func summarize(r report.Report) (lines []string) {
	for _, outcome := range r.Apps {
		for _, failure := range outcome.Failures {
			lines = append(lines, outcome.Name()+": fails at "+failure.Position.File)
		}
		for _, o := range outcome.Objects {
			for _, record := range o.Records {
				lines = append(lines, fmt.Sprintf("%s: %s %s %s", outcome.Name(), record.Severity, record.Rule, o.Name))
			}
		}
		for _, change := range outcome.Changes {
			lines = append(lines, fmt.Sprintf("%s: %s %s", outcome.Name(), change.Action, change.Name))
		}
	}
	return lines
}

func crdOf(group, kind, spec string) string {
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]s.%[1]s, annotations: {api-approved.kubernetes.io: unapproved}}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[2]s, plural: %[3]s}
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: %[4]s}}}}]
`, group, kind, strings.ToLower(kind)+"s", spec)
}

func TestPlan(t *testing.T) {
	const usesPlugin = "plugin: {name: preadmit}, path:"
	const open = "type: object, x-kubernetes-preserve-unknown-fields: true"
	web, both := Application("web", "web"), Application("web", "web")+Application("db", "db")
	settings := Object("ConfigMap", "settings, namespace: web", "")
	typo := Object("ConfigMap", "typo", "date: {}")
	claim := func(mode string) string {
		return Object("PersistentVolumeClaim", "data", "spec: {accessModes: ["+mode+"], resources: {requests: {storage: 1Gi}}}")
	}
	for name, c := range map[string]struct {
		files, change testenv.Tree
		want          []string
	}{
		"a native app is judged as written": {
			files: testenv.Tree{"root.yaml": web, "web/a.yaml": Object("ConfigMap", "a", "data: {port: 80}")},
			want:  []string{"web: error server/validation a", "web: info repair/quote a"},
		},
		"an app with the plugin is edited": {
			files: testenv.Tree{"root.yaml": Application("web", "web", "path:", usesPlugin), "web/a.yaml": Object("ConfigMap", "a", "data: {port: 80}")},
			want:  []string{"web: warning repair/quote a"},
		},
		"the plugin fails on an empty render": {
			files: testenv.Tree{"root.yaml": Application("web", "web", "path:", usesPlugin), "web/a.yaml": "# Nothing."},
			want:  []string{"web: fails at root.yaml"},
		},
		"Applications are followed as the plugin leaves them": {
			files: testenv.Tree{
				"root.yaml":     Parent("root", "apps", "path:", usesPlugin),
				"apps/crd.yaml": crdOf("argoproj.io", "Application", "{"+open+", properties: {source: {"+open+", properties: {path: {type: string}}}}}"),
				"apps/web.yaml": Application("web", "2024"), "2024/a.yaml": typo,
			},
			want: []string{"root: warning repair/quote web", "web: error server/unknown-fields typo"},
		},
		"one app's CRD judges another's objects": {
			files: testenv.Tree{
				"root.yaml": both, "db/crd.yaml": crdOf("demo.example", "Bowl", "{type: object, required: [size], properties: {size: {type: integer}}}"),
				"web/a.yaml": "{apiVersion: demo.example/v1alpha1, kind: Bowl, metadata: {name: soup}, spec: {}}",
			},
			want: []string{"web: error server/validation soup"},
		},
		"two apps share an object": {
			files: testenv.Tree{"root.yaml": both, "web/a.yaml": settings, "db/a.yaml": settings},
			want:  []string{"web: warning argocd/shared-object settings", "db: warning argocd/shared-object settings"},
		},
		"a broken file hides no other": {
			files: testenv.Tree{"root.yaml": web, "web/a.yaml": typo + "a: b: c", "web/b.yaml": typo},
			want:  []string{"web: fails at web/a.yaml", "web: error server/unknown-fields typo"},
		},
		"an old finding is set apart, and a refused update is not": {
			files:  testenv.Tree{"root.yaml": web, "web/a.yaml": typo, "web/claim.yaml": claim("ReadWriteOnce")},
			change: testenv.Tree{"web/claim.yaml": claim("ReadWriteMany")},
			want:   []string{"web: error update/immutable-field data", "web: changed data"},
		},
		"a partial object that the base lacks may still be live": {
			files:  testenv.Tree{"root.yaml": web + "  syncPolicy: {syncOptions: [Validate=false]}\n", "web/a.yaml": settings},
			change: testenv.Tree{"web/b.yaml": Object("Service", "theirs", "spec: {}")},
			want:   []string{"web: warning server/validation theirs", "web: created theirs"},
		},
		"one app's copy is no update of another's": {
			files:  testenv.Tree{"root.yaml": both, "web/a.yaml": Object("Secret", "a, namespace: web", "type: a/b"), "db/a.yaml": Object("Secret", "a, namespace: web", "")},
			change: testenv.Tree{"web/b.yaml": settings},
			want:   []string{"web: created settings"},
		},
		"a claim that goes is a loss": {
			files:  testenv.Tree{"root.yaml": web, "web/a.yaml": settings, "web/claim.yaml": claim("ReadWriteOnce")},
			change: testenv.Tree{"web/claim.yaml": ""},
			want:   []string{"web: warning argocd/data-loss data", "web: pruned data"},
		},
		"an Application with no finalizer leaves its objects": {
			files:  testenv.Tree{"root.yaml": both, "web/a.yaml": settings, "db/claim.yaml": claim("ReadWriteOnce")},
			change: testenv.Tree{"root.yaml": web},
			want:   []string{"db: left data"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := summarize(planOf(t, c.files, c.change)); !slices.Equal(got, c.want) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(c.want, "\n"))
			}
		})
	}
}

func TestManyAppsAreJudgedTogether(t *testing.T) {
	const apps = 30
	files := testenv.Tree{}
	for i := range apps {
		name := fmt.Sprint("app-", i)
		files["root.yaml"] += Application(name, name)
		files[name+"/a.yaml"] = Object("ConfigMap", "shared, namespace: common", "") + Object("Service", "web", "spec: {ports: [{port: 80}]}")
	}
	change := testenv.Tree{"app-7/b.yaml": Object("Service", "portless", "spec: {}")}
	want := report.Summary{Apps: apps, Objects: 2*apps + 1, Invalid: 1, Errors: 1, Known: apps}
	if got := planOf(t, files, change).Summary(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
