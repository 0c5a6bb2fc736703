package conformance

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/argocd"
	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

// Its relabeling lacks the action that the server fills in.
const driftingMonitor = `
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  endpoints: [{port: http, relabelings: [{targetLabel: tier, replacement: front}]}]
`

var driftingKustomization = testenv.Tree{
	"base/kustomization.yaml": "resources: [monitor.yaml]\n",
	"base/monitor.yaml":       driftingMonitor,
	"app/kustomization.yaml":  "resources: [../base]\nnamePrefix: prod-\n",
}

// examples commits examples/, and returns a reader of its Argo CD objects that points them at that commit.
func examples(t *testing.T) func(file string) object.Object {
	repository := argocd.NewRepository(t, testenv.Root("examples"))
	toCopy := strings.NewReplacer("https://git.example.com/platform/preadmit.git", repository.URL, "path: examples/", "path: ")
	return func(file string) object.Object {
		return object.One(t, toCopy.Replace(textOf(t, filepath.Join(repository.Dir, "argocd", file))))
	}
}

// asHelmApp says in a helm block what the example Application says in the plugin's parameters.
func asHelmApp(example object.Object) object.Object {
	return example.With(withoutPlugin, object.Set("spec.source.helm", map[string]any{
		"valueFiles": []any{"values-prod.yaml"},
		"parameters": []any{map[string]any{"name": "metrics.interval", "value": "10s"}},
	}))
}

// driftsNatively syncs an app whose only monitor then stays OutOfSync. It returns a check that the monitor is as it was.
func (s argoSuite) driftsNatively(t *testing.T, app argocd.App, monitor object.Object) (isUntouched func()) {
	t.Helper()
	syncs(t, app)
	want := []string{"ServiceMonitor " + monitor.Name()}
	if got := app.Sync(t).OutOfSync(); !slices.Equal(got, want) {
		t.Fatalf("after two native syncs, %v are OutOfSync, not %v", got, want)
	}
	return s.expectUntouched(t, monitor)
}

func expectSynced(t *testing.T, app argocd.App, sourceType string) {
	t.Helper()
	if got := app.AwaitSynced(t).SourceType; got != sourceType {
		t.Errorf("%s was rendered as %s, not %s", app.Name, got, sourceType)
	}
}

// pluginOnExamples is one case because both examples make an app named storefront.
func (s argoSuite) pluginOnExamples(t *testing.T) {
	read := examples(t)
	example := read("application.yaml")
	app := s.create(t, asHelmApp(example))
	isUntouched := s.driftsNatively(t, app, monitorRef("storefront", "storefront"))
	native := app.Manifests(t)

	app.Edit(t, object.Set("spec.source", example.At("spec.source").Value))
	expectSynced(t, app, "Plugin")
	isUntouched()
	var changed []string
	rendered := app.Manifests(t)
	for i, o := range native {
		for _, difference := range object.Differences(o.Root(), counterpart(native, i, rendered).Root()) {
			changed = append(changed, difference.Want.Path.String())
		}
	}
	if len(rendered) != len(native) || !slices.Equal(changed, []string{"spec.endpoints[0].relabelings[0].action"}) {
		t.Errorf("%d objects became %d, with changes at %v", len(native), len(rendered), changed)
	}
	settles(t, app)
	app.Delete(t)

	s.Apply(t, read("applicationset.yaml"))
	for _, name := range []string{"checkout", "storefront"} {
		expectSynced(t, s.App(name), "Plugin")
	}
	if mode := s.live(t, object.Ref("v1", "ConfigMap", "checkout", "checkout")).At("data.PAYMENT_MODE").Text(); mode != "live" {
		t.Errorf("the ApplicationSet's value file did not count: the mode is %q", mode)
	}
}

func (s argoSuite) pluginOnKustomization(t *testing.T) {
	app, _ := s.newApp(t, "overlay", testcluster.ServerSide, driftingKustomization)
	isUntouched := s.driftsNatively(t, app, monitorRef("overlay", "prod-web"))
	app.Edit(t, withPlugin())
	expectSynced(t, app, "Plugin")
	isUntouched()
}

// ownCasesSettle has Argo CD's own diff judge the output for the project's cases.
func (s argoSuite) ownCasesSettle(mode testcluster.Mode) func(*testing.T) {
	return func(t *testing.T) {
		name := "cases-" + string(mode)
		files := testenv.Tree{"app/.preadmit.yaml": "schemas: [../crds]\napply: " + strategy(mode) + "\n"}
		for _, crds := range readSamples(t, ownCRDs) {
			files["crds/"+crds.name] = crds.text
		}
		for _, file := range []string{"bowls.yaml", "derived-defaults.yaml", "repairs.yaml", "stored-otherwise.yaml", "zeros.yaml"} {
			for _, o := range object.Parse(t, textOf(t, filepath.Join(ownManifests[0], file))) {
				files["app/"+file] += "---\n" + renamed(o, string(mode)).YAML()
			}
		}
		app, repository := s.newApp(t, name, mode, files)
		app.Edit(t, withPlugin())
		syncs(t, app)
		// No edit cures these without harm under this way of applying, so they must have a warning instead.
		var left []string
		if mode == testcluster.ClientSide {
			left = []string{"Bowl soup-client-side", "Deployment blanks-client-side"}
		}
		app.Await(t, "Synced but for what is warned of", func(status argocd.Status) bool {
			return slices.Equal(slices.Sorted(slices.Values(status.OutOfSync())), left)
		})
		report := call{args: []string{"check", "--normalized", filepath.Join(repository.Dir, "app")}}.succeed(t).stdout
		for _, name := range left {
			expectParts(t, report, "warning: "+name)
		}
	}
}

// renamed lets copies of an object share a cluster.
func renamed(o object.Object, suffix string) object.Object {
	o = o.With(object.Set("metadata.name", o.Name()+"-"+suffix))
	if o.Kind() == "CustomResourceDefinition" {
		return o.With(object.Set("spec.group", o.At("spec.group").Text()+"-"+suffix))
	}
	return o
}

func (s argoSuite) wrapperOnNativeApps(t *testing.T) {
	chart := s.create(t, asHelmApp(examples(t)("application.yaml")).With(
		object.Set("metadata.name", "wrapped-chart"), object.Set("spec.destination.namespace", "wrapped-chart")))
	overlay, _ := s.newApp(t, "wrapped-overlay", testcluster.ServerSide, driftingKustomization)
	chartIsUntouched := s.driftsNatively(t, chart, monitorRef("wrapped-chart", "wrapped-chart"))
	overlayIsUntouched := s.driftsNatively(t, overlay, monitorRef("wrapped-overlay", "prod-web"))
	s.Wrap(t)
	expectSynced(t, chart, "Helm")
	expectSynced(t, overlay, "Kustomize")
	chartIsUntouched()
	overlayIsUntouched()
}

func (s argoSuite) annotationsAreLive(t *testing.T) {
	app, _ := s.newApp(t, "annotated", testcluster.ServerSide, testenv.Tree{"app/objects.yaml": driftingMonitor + `---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: annotated-targets, labels: {app: web}}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {version: 1.10}
`})
	const warnings, movedFrom = "preadmit.dev/warnings", "preadmit.dev/moved-from"
	settings := object.Ref("v1", "ConfigMap", "annotated", "settings")
	app.Edit(t, withPlugin())
	settles(t, app)
	if got := s.live(t, monitorRef("annotated-targets", "web")).Annotation(movedFrom); got != "annotated" {
		t.Errorf("the moved monitor says that it came from %q", got)
	}
	if got := s.live(t, settings).In(manifest.Keys("metadata", "annotations", warnings)); got.Exists {
		t.Errorf("without annotate, the object has the warnings %q", got.Text())
	}
	app.Edit(t, withPlugin("annotate", "true"))
	settles(t, app)
	expectParts(t, s.live(t, settings).Annotation(warnings), "data.version", "repair/quote")
}
