package conformance

import (
	"fmt"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/argocd"
	"github.com/preadmit/preadmit/conformance/internal/netns"
	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

// argoSuite is one Argo CD for all cases. Each deploys to a namespace of its own.
type argoSuite struct{ *argocd.ArgoCD }

func TestArgoCD(t *testing.T) {
	argocd.RequirePrograms(t)
	program := binary(t)
	netns.Run(t, []string{binaryVariable + "=" + program}, func(t *testing.T) {
		s := argoSuite{argocd.Start(t, program, testcluster.Start)}
		for _, file := range readSamples(t, ownCRDs) {
			s.Cluster.InstallCRDs(t, file.objects...)
		}
		t.Run("plugin", func(t *testing.T) {
			runTogether(t, map[string]func(*testing.T){
				"examples":           s.pluginOnExamples,
				"kustomization":      s.pluginOnKustomization,
				"cases-client-side":  s.ownCasesSettle(testcluster.ClientSide),
				"cases-server-side":  s.ownCasesSettle(testcluster.ServerSide),
				"failure":            s.failurePrunesNothing,
				"switch-client-side": s.switchingKeepsLiveData(testcluster.ClientSide),
				"switch-server-side": s.switchingKeepsLiveData(testcluster.ServerSide),
				"annotations":        s.annotationsAreLive,
				"loose-cidr":         s.looseCIDRSyncs,
				"ratchet":            s.ratchetedValueSyncs,
				"partial-object":     s.partialObjectSyncs,
				"unapplied-hooks":    s.unappliedHooksDoNotBlock,
				"wildcard-namespace": s.wildcardNamespaceSyncs,
			})
		})
		t.Run("plan", s.planAgrees)
		// The wrapper reaches every app, so these run alone.
		t.Run("wrapper", s.wrapperOnNativeApps)
		t.Run("wrapper-with-broken-config", s.wrapperPassesBrokenConfig)
	})
}

func runTogether(t *testing.T, cases map[string]func(*testing.T)) {
	for name, run := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t)
		})
	}
}

// newApp commits files and makes a native app of their folder "app", which deploys to the namespace of its name.
func (s argoSuite) newApp(t *testing.T, name string, mode testcluster.Mode, files testenv.Tree) (argocd.App, argocd.Repository) {
	repository := argocd.NewRepository(t, files.Write(t))
	return s.create(t, object.One(t, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s}
spec:
  project: default
  source: {repoURL: %[2]q, path: app}
  destination: {server: "https://kubernetes.default.svc", namespace: %[1]s}
  syncPolicy: {syncOptions: [ServerSideApply=%[3]t]}
`, name, repository.URL, mode == testcluster.ServerSide))), repository
}

func (s argoSuite) create(t *testing.T, application object.Object) argocd.App {
	s.Apply(t, application)
	return s.App(application.Name())
}

var withoutPlugin = object.Remove(manifest.Keys("spec", "source", "plugin"))

// withPlugin takes pairs of a parameter's name and value.
func withPlugin(pairs ...string) object.Edit {
	parameters := []any{}
	for i := 0; i < len(pairs); i += 2 {
		parameters = append(parameters, map[string]any{"name": pairs[i], "string": pairs[i+1]})
	}
	return object.Set("spec.source.plugin", map[string]any{"name": "preadmit", "parameters": parameters})
}

// syncs ends the test unless a sync succeeds.
func syncs(t *testing.T, app argocd.App) {
	t.Helper()
	if status := app.Sync(t); status.OperationState.Phase != "Succeeded" {
		t.Fatalf("the sync of %s did not succeed: %+v", app.Name, status)
	}
}

// settles ends the test unless a sync succeeds and leaves the app Synced.
func settles(t *testing.T, app argocd.App) {
	t.Helper()
	syncs(t, app)
	app.AwaitSynced(t)
}

func (s argoSuite) live(t *testing.T, ref object.Object) object.Object {
	t.Helper()
	live, err := s.Cluster.Get(t.Context(), ref)
	check(t, err)
	return live
}

// expectUntouched returns a check that the live objects have been neither changed nor made anew since.
func (s argoSuite) expectUntouched(t *testing.T, refs ...object.Object) func() {
	t.Helper()
	versions := func() (text string) {
		for _, ref := range refs {
			live := s.live(t, ref)
			text += fmt.Sprintln(ref, live.At("metadata.uid").Text(), live.At("metadata.resourceVersion").Text())
		}
		return text
	}
	before := versions()
	return func() {
		t.Helper()
		if after := versions(); after != before {
			t.Errorf("the live objects were\n%sand are\n%s", before, after)
		}
	}
}

func monitorRef(namespace, name string) object.Object {
	return object.Ref("monitoring.coreos.com/v1", "ServiceMonitor", namespace, name)
}
