package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

// warmVersions has the texts that each file of a repository may have. Many of them decide what is found in another app.
func warmVersions() map[string][]string {
	widgets := func(field string) string {
		return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {
  group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {` + field + `}}}}]}}`
	}
	deployment := func(label, more string) string {
		return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: web, image: web, envFrom: [{configMapRef: {name: settings}}], %[2]s}]}
`, label, more)
	}
	settings := func(name, more string) string {
		return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + ", namespace: shop}\n" + more
	}
	roots := func(webOptions string) string {
		return strings.Join([]string{
			application("web", "web, helm: {valueFiles: [/values.yaml]}", "project:", "syncPolicy: {syncOptions: ["+webOptions+"]}\n  project:"),
			application("base", "overlay"), application("plain", "plain"),
		}, "\n---\n")
	}
	return map[string][]string{
		"root.yaml":      {roots(""), roots("ServerSideApply=true"), roots("Replace=true")},
		".preadmit.yaml": {"{}", "normalized: true", "cluster: [live.yaml]", "kubeVersion: '1.36'", "argocdVersion: '3.4'"},
		"live.yaml":      {settings("settings", "immutable: true\ndata: {a: live}"), settings("other", "")},
		"values.yaml":    {"replicas: 1", "replicas: -1", "\nreplica: 2", "password: hunter2Fixed"},
		"web/Chart.yaml": {chartFile("web")}, "web/values.yaml": {"replicas: 2", "{replicas: 2, gone: null}"},
		"web/templates/web.yaml": {
			deployment("web", ""), deployment("other", ""), "\n\n" + deployment("web", "resources: {limits: {cpu: 1000m}}"),
			deployment("web", "env: [{name: A, value: a}, {name: A, value: b}]"), deployment("web", "securityContext: {privileged: true}"),
		},
		"web/templates/more.yaml": {
			"# Nothing.", object("Secret", "db", `stringData: {password: {{ .Values.password | default (randAlpha 12) }} }`),
			`{{ if .Capabilities.APIVersions.Has "example.com/v1" }}{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, size: 1}{{ end }}`,
			object("ConfigMap", "values", "data: {all: {{ toJson .Values | quote }} }"),
		},
		"overlay/kustomization.yaml": {"resources: [../base]", "resources: [../base]\nnameSuffix: s", "resources: [../absent]"},
		"base/kustomization.yaml":    {"resources: [settings.yaml]"},
		"base/settings.yaml":         {settings("settings", "data: {a: b}"), settings("settings", "immutable: true\ndata: {a: hunter2Fixed}"), settings("setting", "date: {}")},
		"plain/a.yaml": {
			widgets("size: {type: integer}"), widgets("size: {type: string}"), "kind: [", settings("settings", ""),
			settings("twice", "") + "---\n" + settings("twice", ""),
			"{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}}]}",
			"{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}}",
		},
	}
}

func firstOf(versions map[string][]string) testenv.Tree {
	first := testenv.Tree{}
	for name, texts := range versions {
		first[name] = texts[0]
	}
	return first
}

// TestAWarmRunSaysWhatAColdOneSays changes a repository step by step, and keeps one cache throughout.
func TestAWarmRunSaysWhatAColdOneSays(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			versions, random := warmVersions(), rand.New(rand.NewPCG(seed, 0))
			names, first := slices.Sorted(maps.Keys(versions)), firstOf(versions)
			// With an ignored manifest, each run reads a copy of the working tree under a new name.
			if seed == 1 {
				first[".gitignore"], first["plain/ignored.yaml"] = "ignored.yaml", object("ConfigMap", "ignored", "")
			}
			c, reports := newCheckout(t, first), map[string]bool{}
			const steps = 20
			for step := range steps {
				for range 2 {
					name := names[random.IntN(len(names))]
					c.change(testenv.Tree{name: versions[name][random.IntN(len(versions[name]))]})
				}
				line := []string{"plan root.yaml --base main", "plan root.yaml --base main", "plan root.yaml", "check web overlay plain"}[step%4]
				reports[c.compareWithCold(line+" --offline --output json")] = true
				if step%5 == 4 {
					c.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "--all", "--allow-empty", "--message", "Next")
				}
			}
			if len(reports) < steps/2 {
				t.Errorf("the changes led to only %d different reports", len(reports))
			}
		})
	}
}

// compareWithCold runs twice with the cache, since the first run finds parts of its work there and the second all of it.
func (c *checkout) compareWithCold(line string) (report string) {
	c.t.Helper()
	cold := c.run(line + " --cache=false")
	for range 2 {
		if warm := c.run(line); warm != cold {
			c.t.Fatalf("%s\ncold: %v\nwarm: %v", line, cold, warm)
		}
	}
	return cold.stdout
}
