package rules

import (
	"cmp"
	"context"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/input/render/kustomize"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

// The scenes of a [rule.Example].
const (
	sceneDefinitions   = "definitions"
	sceneDeployed      = "deployed"
	sceneRemoved       = "removed"
	sceneOtherApp      = "beside another app"
	sceneSecondRender  = "rendered twice"
	sceneValues        = "values"
	sceneKustomization = "kustomization"
)

// OldTitle says what an example's second file is.
func OldTitle(e rule.Example) string {
	switch e.Scene {
	case sceneOtherApp:
		return "The other app"
	case sceneSecondRender:
		return "The second render"
	case sceneValues:
		return "The chart's template"
	case sceneKustomization:
		return "What it builds to"
	case sceneDeployed:
		return "Its Application and project"
	}
	return "Applied before"
}

// ExampleApps returns the app that an example describes, then any that is judged beside it, and any base revision.
func ExampleApps(ctx context.Context, e rule.Example) (apps []deploy.App, base *state.Revision, err error) {
	own := manifest.Source{Name: "example.yaml", Data: e.Text, Route: manifest.Route{IsAuthored: true}}
	old := manifest.Source{Name: "old.yaml", Data: e.Old}
	app := deploy.App{Sources: []manifest.Source{own}, Settings: e.Settings}
	switch {
	case e.Scene == sceneSecondRender:
		app.Unstable = manifest.CompareRenders(ctx, own.Data, old.Data)
		return []deploy.App{app}, base, nil
	case e.Scene == sceneValues:
		app.Role = deploy.Values
		app.UnreadValues, err = unreadIn(e)
		return []deploy.App{app}, base, err
	case e.Scene == sceneKustomization:
		app.Role = deploy.Values
		app.Slips, err = kustomize.SlipsOf(own, e.Old)
		return []deploy.App{app}, base, err
	case e.Scene == "" && e.Old == nil:
		return []deploy.App{app}, base, nil
	case e.Scene == sceneDefinitions:
		old = own
	}
	stream, err := manifest.Load(ctx, old)
	if err != nil {
		return nil, nil, err
	}
	deployer := &argosync.Deployer{Installation: &argoapi.Installation{Namespace: argoapi.UsualNamespace}}
	before := &state.Revision{}
	for _, o := range stream.Objects() {
		deployer.Installation.Add(o, true)
		if o.Kind().GroupKind() == argoapi.ApplicationKind {
			deployer.Application = argoapi.Application{Field: o.Get()}
		}
		before.Add(o, cmp.Or(o.Namespace(), e.Settings.Namespace), false)
	}
	app.Name, app.Role, app.Deployer = "shop", deploy.Managed, deployer
	switch e.Scene {
	case sceneDefinitions:
		app.Role = deploy.Definitions
	case sceneRemoved:
		app.Role, app.Removal = deploy.Removed, "the next sync prunes it"
	case sceneOtherApp:
		other := app
		other.Name, other.Sources = "other", []manifest.Source{old}
		return []deploy.App{app, other}, base, nil
	case "":
		base = before
	}
	return []deploy.App{app}, base, nil
}
