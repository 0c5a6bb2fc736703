package argocd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/process"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/manifest"
)

const refreshAnnotation = "argocd.argoproj.io/refresh"

// App is an Application, which need not exist yet.
type App struct {
	Name string

	cluster *testcluster.Cluster
}

// Status is the part of an Application's status that tests read.
type Status struct {
	SourceType     string
	Sync           struct{ Status string }
	Resources      []Resource
	Conditions     []struct{ Type, Message string }
	OperationState struct{ Phase, Message string }
}

// Resource is one object of an app.
type Resource struct{ Kind, Namespace, Name, Status string }

// Errors joins the messages of the conditions that stop a sync.
func (s Status) Errors() string {
	var messages []string
	for _, condition := range s.Conditions {
		if strings.HasSuffix(condition.Type, "Error") {
			messages = append(messages, condition.Message)
		}
	}
	return strings.Join(messages, "\n")
}

// OutOfSync names the objects that are, as "Kind name".
func (s Status) OutOfSync() []string {
	var names []string
	for _, r := range s.Resources {
		if r.Status == "OutOfSync" {
			names = append(names, r.Kind+" "+r.Name)
		}
	}
	return names
}

// Apply creates objects by hand, such as Applications and ApplicationSets. Their default namespace is Argo CD's.
func (a *ArgoCD) Apply(t *testing.T, objects ...object.Object) {
	t.Helper()
	for _, o := range objects {
		_, err := a.Cluster.Apply(t.Context(), testcluster.ServerSide, o.With(object.Set("metadata.namespace", cmp.Or(o.Namespace(), Namespace))))
		check(t, err)
	}
}

// App returns the Application of that name.
func (a *ArgoCD) App(name string) App { return App{name, a.Cluster} }

// Apps returns the Applications that exist now, those made by ApplicationSets and other apps included.
func (a *ArgoCD) Apps(t *testing.T) []App {
	t.Helper()
	objects, err := a.Cluster.List(t.Context(), App{}.ref())
	check(t, err)
	apps := make([]App, len(objects))
	for i, o := range objects {
		apps[i] = a.App(o.Name())
	}
	return apps
}

func (app App) ref() object.Object {
	return object.Ref("argoproj.io/v1alpha1", "Application", Namespace, app.Name)
}

// Object waits for the Application to exist, and returns it.
func (app App) Object(t *testing.T) object.Object {
	t.Helper()
	return app.await(t, "exist", func(object.Object) bool { return true })
}

// AwaitSpec waits until the Application's owner has given it a spec.
func (app App) AwaitSpec(t *testing.T, spec manifest.Field) {
	t.Helper()
	app.await(t, "get its spec", func(o object.Object) bool { return len(manifest.Differences(spec.Value, o.At("spec").Value)) == 0 })
}

// AwaitEnd waits until the Application is gone, and so until its finalizer has done its work.
func (app App) AwaitEnd(t *testing.T) {
	t.Helper()
	process.Await(t, "the end of "+app.Name, func() error {
		if _, err := app.cluster.Get(t.Context(), app.ref()); !apierrors.IsNotFound(err) {
			return fmt.Errorf("it is still there: %w", err)
		}
		return nil
	})
}

// Edit changes the Application.
func (app App) Edit(t *testing.T, edits ...object.Edit) {
	t.Helper()
	process.Await(t, "a change to "+app.Name, func() error { return app.cluster.Update(t.Context(), app.ref(), edits...) })
}

// Delete removes the Application and leaves its objects.
func (app App) Delete(t *testing.T) {
	t.Helper()
	app.cluster.Delete(t, app.ref())
}

// Refresh renders the app anew, past the cache, and compares it with the cluster.
func (app App) Refresh(t *testing.T) Status {
	t.Helper()
	app.Edit(t, object.Edit{Path: manifest.Keys("metadata", "annotations", refreshAnnotation), Value: "hard"})
	return statusOf(t, app.await(t, "be refreshed", func(o object.Object) bool { return o.Annotation(refreshAnnotation) == "" }))
}

// Sync applies and prunes with the app's sync options, and returns the status after a Refresh.
func (app App) Sync(t *testing.T) Status {
	t.Helper()
	options := app.Object(t).At("spec.syncPolicy.syncOptions").Value
	app.Edit(t, object.Set("operation.sync", map[string]any{"prune": true, "syncOptions": options}),
		object.Remove(manifest.Keys("status", "operationState")))
	app.await(t, "end its sync", func(o object.Object) bool { return !o.At("operation").IsSet() })
	return app.Refresh(t)
}

// Await refreshes the app until its status is as wanted, since Argo CD sees a live change only after a moment.
// A failed render ends the test.
func (app App) Await(t *testing.T, what string, isWanted func(Status) bool) (status Status) {
	t.Helper()
	process.Await(t, app.Name+" to be "+what, func() error {
		status = app.Refresh(t)
		if !isWanted(status) && status.Errors() == "" {
			return fmt.Errorf("it is %s, and %v are OutOfSync", status.Sync.Status, status.OutOfSync())
		}
		return nil
	})
	if status.Errors() != "" {
		t.Fatalf("%s is not %s: %s", app.Name, what, status.Errors())
	}
	return status
}

// AwaitSynced waits until the app is Synced.
func (app App) AwaitSynced(t *testing.T) Status {
	t.Helper()
	return app.Await(t, "Synced", func(s Status) bool { return s.Sync.Status == "Synced" })
}

// Manifests returns what the repo-server renders for the app, with Argo CD's tracking annotation and with Secrets masked.
func (app App) Manifests(t *testing.T) []object.Object {
	t.Helper()
	awaitPort(t, serverPort)
	url := "http://" + net.JoinHostPort(loopback, serverPort) + "/api/v1/applications/" + app.Name + "/manifests"
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	check(t, err)
	response, err := new(http.Transport).RoundTrip(request) // The default one would obey the user's proxy settings.
	check(t, err)
	defer response.Body.Close()
	var body struct {
		Manifests []string
		Message   string
	}
	if err := json.NewDecoder(response.Body).Decode(&body); err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("the manifests of %s: %s, %v: %s", app.Name, response.Status, err, body.Message)
	}
	var objects []object.Object
	for _, text := range body.Manifests {
		objects = slices.Concat(objects, object.Parse(t, text))
	}
	return objects
}

func (app App) await(t *testing.T, what string, isDone func(object.Object) bool) (live object.Object) {
	t.Helper()
	looks := 0
	process.Await(t, app.Name+" to "+what, func() (err error) {
		// A busy controller can miss a request, and then needs another event.
		if looks++; looks%50 == 0 {
			nudge := object.Edit{Path: manifest.Keys("metadata", "annotations", "example.com/looks"), Value: fmt.Sprint(looks)}
			_ = app.cluster.Update(t.Context(), app.ref(), nudge) // The next look reports what is wrong.
		}
		if live, err = app.cluster.Get(t.Context(), app.ref()); err == nil && !isDone(live) {
			return fmt.Errorf("it is %+v", statusOf(t, live))
		}
		return err
	})
	return live
}

func statusOf(t *testing.T, application object.Object) (status Status) {
	text, err := json.Marshal(application.At("status").Value)
	check(t, err)
	check(t, json.Unmarshal(text, &status))
	return status
}
