package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/preadmit/preadmit/conformance/internal/argocd"
	"github.com/preadmit/preadmit/conformance/internal/change"
	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/process"
	"github.com/preadmit/preadmit/internal/manifest"
)

// syncPlayer takes one scenario through a real Argo CD.
type syncPlayer struct {
	t          *testing.T
	argoCD     *argocd.ArgoCD
	scenario   *change.Scenario
	repository argocd.Repository
}

// deployBase syncs twice, so that a base that syncs only once is not taken for a change that fails.
func (p syncPlayer) deployBase() happening {
	first := p.deploy(p.scenario.Base)
	if first.outcome == "fails" {
		return first
	}
	return p.sync(p.scenario.Base)
}

// deploy applies the root, lets the owner pass the Application on, and syncs the app.
func (p syncPlayer) deploy(r *change.Revision) happening {
	t, s := p.t, p.scenario
	app, application := p.argoCD.App(s.Name), s.Application(r, p.repository.URL)
	p.argoCD.Apply(t, s.Root(r, p.repository.URL)...)
	switch {
	case s.Owner == change.Parent:
		parent := p.argoCD.App(s.ParentName())
		parent.Refresh(t)
		if status := parent.Sync(t); status.OperationState.Phase != "Succeeded" {
			t.Fatalf("%s: the parent does not sync: %+v", s, status)
		}
	case s.Owner == change.Set && !r.IsRemoved:
		p.awaitGenerated(application)
	case s.Owner == change.Hand && r.IsRemoved:
		check(t, p.argoCD.Cluster.StartDeleting(t.Context(), application))
	}
	if r.IsRemoved {
		app.AwaitEnd(t)
		return happening{outcome: "syncs"}
	}
	app.AwaitSpec(t, application.At("spec"))
	return p.sync(r)
}

// awaitGenerated asks the ApplicationSet again, since one that does not see the new project yet waits for minutes.
func (p syncPlayer) awaitGenerated(application object.Object) {
	set := application.With(object.Set("kind", "ApplicationSet"))
	refresh := object.Edit{Path: manifest.Keys("metadata", "annotations", "argocd.argoproj.io/application-set-refresh"), Value: "true"}
	process.Await(p.t, "the set's Application", func() error {
		_, err := p.argoCD.Cluster.Get(p.t.Context(), application)
		if err != nil {
			_ = p.argoCD.Cluster.Update(p.t.Context(), set, refresh) // The next look tries again.
		}
		return err
	})
}

// Argo CD's caches follow the cluster after a moment, and nothing tells when. So a bad state must last through these pauses.
var pauses = []time.Duration{time.Second, 2 * time.Second, 4 * time.Second}

func (p syncPlayer) sync(r *change.Revision) happening {
	app := p.argoCD.App(p.scenario.Name)
	if len(r.Project) > 0 {
		time.Sleep(pauses[1])
	}
	if status := p.settle(app, func(s argocd.Status) bool { return s.Errors() == "" }); status.Errors() != "" {
		return happening{outcome: "fails", why: status.Errors()}
	}
	if operation := app.Sync(p.t).OperationState; operation.Phase != "Succeeded" {
		return happening{outcome: "fails", why: operation.Message}
	}
	process.Await(p.t, "Argo CD to see what it synced", func() error {
		if status := app.Refresh(p.t); status.Errors() == "" && slices.Contains(status.OutOfSync(), "ConfigMap "+change.ReleaseName) &&
			!p.keepsOldRelease(status, r) {
			return fmt.Errorf("%v are OutOfSync", status.OutOfSync())
		}
		return nil
	})
	switch status := p.settle(app, func(s argocd.Status) bool { return s.Sync.Status == "Synced" }); {
	case status.Errors() != "":
		return happening{outcome: "fails", why: status.Errors()}
	case status.Sync.Status != "Synced":
		return happening{outcome: "staysOutOfSync", why: strings.Join(status.OutOfSync(), ", ")}
	}
	return happening{outcome: "syncs"}
}

// keepsOldRelease reports whether the release that is OutOfSync is only one that was left in another namespace.
func (syncPlayer) keepsOldRelease(status argocd.Status, r *change.Revision) bool {
	return slices.Contains(status.Resources, argocd.Resource{Kind: "ConfigMap", Namespace: r.Namespace, Name: change.ReleaseName, Status: "Synced"})
}

func (p syncPlayer) settle(app argocd.App, isGood func(argocd.Status) bool) argocd.Status {
	status := app.Refresh(p.t)
	for _, pause := range pauses {
		if isGood(status) {
			break
		}
		p.touchCustom()
		time.Sleep(pause)
		status = app.Refresh(p.t)
	}
	return status
}

// touchCustom makes Argo CD read a CRD and its object again. It reads the server's schemas when a CRD changes, which can be before
// the server has published it, and its open watch can go on showing the object as the old schema prunes it.
func (p syncPlayer) touchCustom() {
	base := p.scenario.Base
	if base.Objects["crd"] == nil {
		return
	}
	p.argoCD.Cluster.Rediscover()
	touch := object.Edit{Path: manifest.Keys("metadata", "annotations", "example.com/touched"), Value: time.Now().String()}
	for _, r := range []*change.Revision{base, p.scenario.Change} {
		// Neither may exist yet.
		_ = p.argoCD.Cluster.Update(p.t.Context(), base.Objects["bowl"].With(object.Set("metadata.namespace", r.Namespace)), touch)
	}
	_ = p.argoCD.Cluster.Update(p.t.Context(), base.Objects["crd"], touch)
}

// identities returns the UID of each object of the base that is live, by kind and name. Custom resources are left out.
func (p syncPlayer) identities() map[string]string {
	base, uids := p.scenario.Base, map[string]string{}
	refs := []object.Object{object.Ref("v1", "ConfigMap", "", change.ReleaseName)}
	for file, o := range base.Objects {
		if file != "bowl" {
			refs = append(refs, o)
		}
	}
	for _, ref := range refs {
		live, err := p.argoCD.Cluster.Get(p.t.Context(), ref.With(object.Set("metadata.namespace", cmp.Or(ref.Namespace(), base.Namespace))))
		if err == nil && !live.At("metadata.deletionTimestamp").IsSet() {
			uids[ref.Kind()+" "+ref.Name()] = live.At("metadata.uid").Text()
		}
	}
	return uids
}
