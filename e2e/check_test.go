package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/preadmit/preadmit/internal/testenv"
)

const (
	soundMap       = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: sound\ndata:\n  a: b\n"
	unquotedMap    = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: unquoted\ndata:\n  version: 1.10 # keep\n"
	invalidService = "apiVersion: v1\nkind: Service\nmetadata:\n  name: portless\nspec:\n  selector: {app: a}\n"
	actionlessRule = "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata:\n  name: m\nspec:\n  selector: {matchLabels: {app: m}}\n" +
		"  endpoints:\n  - port: web\n    relabelings:\n    - targetLabel: a\n"
)

// repositoryOf writes the files into a folder that counts as the top of a Git repository.
func repositoryOf(t *testing.T, files testenv.Tree) string {
	t.Helper()
	files = maps.Clone(files)
	files[".git/HEAD"] = ""
	return files.Write(t)
}

// shows ends the test unless the call had this exit code, and fails it for each text that was not printed.
func (got outcome) shows(t *testing.T, code int, texts ...string) {
	t.Helper()
	all := got.stdout + got.stderr
	if got.code != code {
		t.Fatalf("exit %d, want %d\n%s", got.code, code, all)
	}
	expectParts(t, all, texts...)
}

func runLine(t *testing.T, dir, args string) outcome {
	t.Helper()
	return call{dir: dir, args: strings.Fields(args)}.run(t)
}

func TestCheckExitCodes(t *testing.T) {
	dir := repositoryOf(t, testenv.Tree{
		"sound.yaml": soundMap, "change.yaml": actionlessRule, "unquoted.yaml": unquotedMap, "error.yaml": invalidService,
		"other.yaml": "jobs: {}\n", "empty/.keep": "",
	})
	for args, want := range map[string]int{
		"check sound.yaml --fail-on change":                  0,
		"check change.yaml --fail-on warning":                0,
		"check change.yaml --fail-on change":                 1,
		"check unquoted.yaml":                                1,
		"check unquoted.yaml --normalized":                   0,
		"check unquoted.yaml --normalized --fail-on warning": 1,
		"check error.yaml":                                   1,
		"check error.yaml --on-error warn":                   0,
		"check error.yaml --on-error warn --fail-on change":  1,
		"check other.yaml":                                   1,
		"check other.yaml --skip-other-files":                0,
		"check sound.yaml --max-size 10":                     1,
		"check . --include sound.yaml --max-size 10":         1,
		"check error.yaml missing.yaml":                      2,
		"check empty":                                        2,
		"check":                                              2,
		"check sound.yaml --only no/such":                    2,
		"diff change.yaml":                                   0,
		"diff change.yaml --exit-code":                       1,
		"diff sound.yaml --exit-code":                        0,
		"diff error.yaml":                                    1,
	} {
		if got := runLine(t, dir, args); got.code != want {
			t.Errorf("%s: exit %d, want %d\n%s%s", args, got.code, want, got.stdout, got.stderr)
		}
	}
}

var mixedRepository = testenv.Tree{
	"broken-chart/Chart.yaml":          "apiVersion: v2\nname: broken\nversion: 1.0.0\n",
	"broken-chart/templates/a.yaml":    soundMap + `  host: {{ required "set the host" .Values.host }}`,
	"broken-k/kustomization.yaml":      "resources: [missing.yaml]\n",
	"chart/Chart.yaml":                 "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
	"chart/values-prod.yaml":           "type: Nodeport\n",
	"chart/templates/service.yaml":     "{{/* a comment */}}\n" + invalidService + "  ports: [{port: 80}]\n  type: {{ .Values.type | default \"ClusterIP\" }}\n",
	"chart/charts/db/Chart.yaml":       "apiVersion: v2\nname: db\nversion: 1.0.0\n",
	"chart/charts/db/templates/a.yaml": strings.Replace(unquotedMap, "1.10", "", 1),
	"base/kustomization.yaml":          "resources: [service.yaml]\n",
	"base/service.yaml":                invalidService,
	"prod/kustomization.yaml":          "resources: [../base]\npatches: [{path: ports.yaml}]\n",
	"prod/ports.yaml":                  invalidService + "  ports: [{port: 80}]\n",
	"plain/broken.yaml":                soundMap + "  c: [\n",
	"plain/monitor.yaml":               actionlessRule,
	"plain/service.yaml":               invalidService,
	"plain/local.yaml":                 "apiVersion: a.example/v1\nkind: Local\nmetadata:\n  annotations: {config.kubernetes.io/local-config: \"true\"}\n",
	".gitlab-ci.yml":                   "test: {script: [make]}\n",
}

func TestOneBrokenAppHidesNoOther(t *testing.T) {
	testenv.Program(t, "helm")
	dir := repositoryOf(t, mixedRepository)
	runLine(t, dir, "check .").shows(t, 1,
		"broken-chart/templates/a.yaml:7: error: helm template:", "set the host",
		"broken-k/kustomization.yaml:1: error: kustomize:",
		"plain/broken.yaml:7: error:",
		"plain/service.yaml:5: error: Service portless: spec.ports: Required value",
		"chart/charts/db/templates/a.yaml:6: warning: ConfigMap unquoted: data.version:",
		"plain/monitor.yaml:10: info: ServiceMonitor m: spec.endpoints[0].relabelings[0].action:",
		"not checked against a schema: ServiceMonitor (1);",
		"6 objects in 5 apps: 1 invalid, 1 changed, 1 not checked; 1 error, 1 warning; 3 inputs could not be read or rendered\n")

	got := runLine(t, dir, "check . -o json")
	got.shows(t, 1, `"template": "shop/charts/db/templates/a.yaml"`)
	schema, err := jsonschema.NewCompiler().Compile(testenv.Root("docs", "report.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	var document any
	if err := json.Unmarshal([]byte(got.stdout), &document); err != nil {
		t.Fatal(err)
	}
	if err := schema.Validate(document); err != nil || !strings.Contains(got.stderr, "spec.ports: Required value") {
		t.Errorf("the schema says %v, and standard error has\n%s", err, got.stderr)
	}
}

func TestAChangedFileStandsForItsApp(t *testing.T) {
	testenv.Program(t, "helm")
	dir := repositoryOf(t, mixedRepository)
	runLine(t, dir, "check --skip-other-files base/service.yaml prod/ports.yaml chart/templates/service.yaml .gitlab-ci.yml").
		shows(t, 0, "3 objects in 2 apps: 0 invalid")
	runLine(t, dir, "check chart/values-prod.yaml").
		shows(t, 1, "chart/templates/service.yaml:9: error: Service portless: spec.type:", "(in chart with chart/values-prod.yaml)")
	call{dir: dir, args: []string{"check", "chart", "plain/service.yaml"}, env: []string{"PATH="}}.run(t).
		shows(t, 1, "3 objects in 2 apps", "spec.ports: Required value")
}

func TestEachAppHasItsOwnSettings(t *testing.T) {
	dir := repositoryOf(t, testenv.Tree{
		".preadmit.yaml":       "disable: repair/quote, server/validation\n",
		"quiet/a.yaml":         unquotedMap,
		"own/a.yaml":           unquotedMap,
		"own/.preadmit.yaml":   "disable: server/validation\n",
		"k/a.yaml":             invalidService,
		"k/kustomization.yaml": "resources: [a.yaml]\ntransformers: [preadmit.yaml]\n",
		"k/preadmit.yaml":      "apiVersion: preadmit.dev/v1\nkind: Preadmit\nmetadata: {name: p}\nspec: {disable: [repair/quote]}\n",
	})
	runLine(t, dir, "check .").shows(t, 1, "own/a.yaml:6: warning", "k/a.yaml:5: error", "1 error, 1 warning")
	runLine(t, dir, "check . --disable server/*").shows(t, 0, "0 errors, 2 warnings")
}

func TestCheckReadsStandardInputAndCapsItsText(t *testing.T) {
	var input strings.Builder
	for i := range 130 {
		fmt.Fprintf(&input, "---\n# Source: shop/templates/a.yaml\n%s", strings.Replace(invalidService, "portless", fmt.Sprint("s", i), 1))
	}
	call{args: []string{"check", "-"}, stdin: input.String()}.run(t).
		shows(t, 1, "stdin:7: error: Service s0: spec.ports: Required value (from shop/templates/a.yaml)", "and 30 more", "130 invalid")
}

func TestNoViewShowsASecretValue(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: %s\ndata:\n  old: aHVudGVyMw==\n%s:\n  password: hunter2 # hunter4\n  pin: 987654\n"
	dir := repositoryOf(t, testenv.Tree{
		"a.yaml": fmt.Sprintf(secret, "a", "stringData"), "b.yaml": fmt.Sprintf(secret, "b", "stringDta"),
		"c.yaml": "apiVersion: v1\nkind: Secret\nmetadata:\n  name: c\n  labels:\n    stringData:\n    password: hunter2!\n    pin: 987654\n",
		"d.yaml": fmt.Sprintf(secret, "d", "stringData") + "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: d, labels: {a: 1}}\n",
	})
	runLine(t, dir, "diff a.yaml --enable server/secret-data").shows(t, 0, `-  password: "(secret)"`, `+  password: "(secret, changed)"`, `   old: "(secret)"`, "# server/secret-data:")
	for _, args := range []string{"diff .", "diff . --unknown-fields drop", "check .", "check . -o json", "check . -o sarif", "check . -o junit", "check . -o github", "fix .", "fix a.yaml"} {
		got := runLine(t, dir, args)
		for _, value := range []string{"hunter", "aHVudGVy", "987654", "OTg3NjU0"} {
			if all := got.stdout + got.stderr; strings.Contains(all, value) || !strings.Contains(all, "Secret ") {
				t.Errorf("%s shows %s, or no Secret:\n%s", args, value, all)
			}
		}
	}
}

func TestLostOutputIsAFailure(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	dir := repositoryOf(t, testenv.Tree{"a.yaml": actionlessRule})
	for _, args := range []string{"check .", "check . -o json", "diff .", "fix . --dry-run", "rules", "rules server/defaults", "version", "help"} {
		call{program: "sh", args: []string{"-c", "preadmit " + args + " > /dev/full"}, dir: dir}.run(t).shows(t, 2, "no space left")
	}
	call{program: "bash", args: []string{"-c", "exec > >(true); wait $!; preadmit check .; exit $?"}, dir: dir}.run(t).shows(t, 128+13)
}
