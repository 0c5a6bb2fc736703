package conformance

import (
	"slices"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/argocd"
	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/testenv"
)

const sharedWithOthers = `
apiVersion: v1
kind: Secret
metadata: {name: empty}
data: {}
---
apiVersion: v1
kind: Secret
metadata: {name: plain}
stringData: {ours: text}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: empty, labels: {}}
data: {}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {}}
    spec:
      hostPID: false
      containers: [{name: main, image: registry.example/web:1, resources: {limits: {cpu: 2000m}}}]
`

func (s argoSuite) switchingKeepsLiveData(mode testcluster.Mode) func(*testing.T) {
	return func(t *testing.T) {
		name := "switch-" + string(mode)
		app, _ := s.newApp(t, name, mode, testenv.Tree{"app/objects.yaml": sharedWithOthers})
		deployment := object.Ref("apps/v1", "Deployment", name, "web")
		theirKeys := []struct {
			in   object.Object
			keys string
		}{
			{object.Ref("v1", "Secret", name, "empty"), "data.theirs"},
			{object.Ref("v1", "Secret", name, "plain"), "data.theirs"},
			{object.Ref("v1", "ConfigMap", name, "empty"), "data.theirs"},
			{object.Ref("v1", "ConfigMap", name, "empty"), "metadata.labels.theirs"},
			{deployment, "spec.template.metadata.annotations.theirs"},
		}
		syncs(t, app)
		for _, key := range theirKeys {
			check(t, s.Cluster.Update(t.Context(), key.in, object.Set(key.keys, theirs)))
		}
		syncs(t, app)
		native := app.Refresh(t).OutOfSync()
		t.Logf("natively, the other writer leaves %v OutOfSync", native)
		syncAfter := func(when string, switching object.Edit) {
			check(t, s.Cluster.Update(t.Context(), deployment, object.Set("spec.template.spec.hostPID", true)))
			app.Edit(t, switching)
			syncs(t, app)
			for _, key := range theirKeys {
				if s.live(t, key.in).At(key.keys).Text() != theirs {
					t.Errorf("%s: %s lost %s", when, key.in, key.keys)
				}
			}
			if s.live(t, deployment).At("spec.template.spec.hostPID").IsTrue() {
				t.Errorf("%s: the sync left hostPID true", when)
			}
		}
		syncAfter("switching to the plugin", withPlugin())
		syncAfter("staying with the plugin", withPlugin())
		app.Await(t, "no less in sync than natively", func(status argocd.Status) bool {
			return !slices.ContainsFunc(status.OutOfSync(), func(name string) bool { return !slices.Contains(native, name) })
		})
		syncAfter("switching back", withoutPlugin)
	}
}

func (s argoSuite) failurePrunesNothing(t *testing.T) {
	const file, service = "app/objects.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: web}\n"
	app, repository := s.newApp(t, "failing", testcluster.ServerSide, testenv.Tree{file: service + "spec: {ports: [{port: 80}]}\n---" + driftingMonitor})
	app.Edit(t, withPlugin())
	settles(t, app)
	isUntouched := s.expectUntouched(t, object.Ref("v1", "Service", "failing", "web"), monitorRef("failing", "web"))
	for _, failure := range []struct{ text, message string }{
		{service + "spec: {ports: [{port: 80000}]}\n", "spec.ports[0].port"},
		{"# Nothing is left.\n", "no object was rendered"},
	} {
		repository.Commit(t, map[string]string{file: failure.text})
		expectParts(t, app.Refresh(t).Errors(), failure.message)
		app.Edit(t, object.Set("spec.syncPolicy.automated", map[string]any{"prune": true, "allowEmpty": true}))
		if state := app.Sync(t).OperationState; state.Phase != "Error" {
			t.Errorf("a sync in spite of %q ended as %+v", failure.message, state)
		}
		isUntouched()
	}
}
