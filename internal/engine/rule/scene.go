package rule

import (
	"context"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// The scenes of an [Example].
const (
	sceneDefinitions  = "definitions"
	sceneDeployed     = "deployed"
	sceneRemoved      = "removed"
	sceneOtherApp     = "beside another app"
	sceneSecondRender = "rendered twice"
)

// OldTitle says what the example's second file is.
func (e Example) OldTitle() string {
	switch e.Scene {
	case sceneOtherApp:
		return "The other app"
	case sceneSecondRender:
		return "The second render"
	case sceneDeployed:
		return "Its Application and project"
	}
	return "Applied before"
}

// Host returns the host that the example's scene and second file describe.
func (e Example) Host(ctx context.Context) (Host, error) {
	if e.Scene == sceneSecondRender {
		return Host{Unstable: manifest.CompareRenders(ctx, manifest.Source{Data: e.Text}, manifest.Source{Data: e.Old})}, nil
	}
	if e.Old == nil && e.Scene == "" {
		return Host{}, nil
	}
	text := e.Old
	if e.Scene == sceneDefinitions {
		text = e.Text
	}
	stream, err := manifest.Load(ctx, manifest.Source{Name: "old.yaml", Data: text})
	if err != nil {
		return Host{}, err
	}
	plan, others := &Plan{ArgoCD: &argoapi.Installation{Namespace: argoapi.UsualNamespace}, App: "shop"}, map[finding.Ref]*manifest.Object{}
	for _, o := range stream.Objects() {
		if plan.ArgoCD.Add(o, true); o.Kind().GroupKind() == argoapi.ApplicationKind {
			plan.Application = argoapi.Application{Field: o.Get()}
		}
		others[o.Ref()] = o
	}
	switch e.Scene {
	case sceneDefinitions:
		plan.Role = Definitions
	case sceneDeployed:
		plan.Role = Deployed
	case sceneRemoved:
		plan.Role, plan.Removal = Removed, "the next sync prunes it"
	case sceneOtherApp:
		plan.Role, plan.AlsoIn = Deployed, func(o *manifest.Object) []string {
			if others[o.Ref()] == nil {
				return nil
			}
			return []string{"other"}
		}
	default:
		plan.Before = func(o *manifest.Object) Applied { return Applied{Object: others[o.Ref()]} }
	}
	return Host{Plan: plan}, nil
}
