// Package argocd finds and renders what one Argo CD would deploy, by following its Applications and ApplicationSets.
//
// [Search] finds the roots: what is applied by hand. [Follow] goes down from them, and returns each [App] with its rendered text.
// It neither edits nor judges. argoapi reads Argo CD's own objects, appset expands ApplicationSets, and argosync is the deployer.
package argocd

import (
	"context"
	"iter"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

// The limits of one environment.
const (
	MaxApps  = 10_000
	MaxDepth = 20
)

// Options are what all environments of one revision share.
type Options struct {
	Store    *fetch.Store
	Clusters *state.Cache
	// Common has the settings of every app, the cache and the Helm that they share, and the rendering options of the roots.
	Common input.Source
	// IgnoreOwnConfig leaves each app's .preadmit.yaml unread.
	IgnoreOwnConfig bool
	// Home is the folder, within the checkout, whose .preadmit.yaml is among the settings already.
	Home string
	// Plugin stands for preadmit in the repo-server. Argo CD reads the Applications of an app that uses it only after its edits.
	Plugin func(context.Context, deploy.App) []*manifest.Stream
	// NoRoots has the real paths that a search does not take for roots.
	NoRoots map[string]bool
	// Progress, if set, is told of each app that is begun.
	Progress func(name string, done, total int)
}

// Environment is one Argo CD with its roots.
type Environment struct {
	config.Environment
	RootSources []input.Source
	// Deployed has the real paths that the search found to be part of an app or of another root.
	Deployed map[string]bool
	// IsGuessed says that the search has put its roots together.
	IsGuessed bool
}

// Deployment is all that an environment leads to.
type Deployment struct {
	// Apps are the Applications, parents first.
	Roots, Apps []*App
	Sets        []Set
	// ArgoCDs has an installation for the local cluster, and for any other to which Applications are deployed, by address.
	ArgoCDs map[string]*argoapi.Installation
}

// App is an Application or a root, with what it renders.
type App struct {
	// Definition is nil for a root.
	*Definition
	*content
	// Name is Argo CD's name for it, after the cluster's for an Argo CD that another one deploys to.
	Name    string
	Cluster argoapi.Cluster
	// IsSkipped says that skipApps names it.
	IsSkipped bool

	depth int
}

// IsIncomplete reports whether the app was skipped, or one of its sources did not render.
func (a *App) IsIncomplete() bool { return a.IsSkipped || len(a.failures) > 0 }

// IsRoot reports whether the app is applied by hand.
func (a *App) IsRoot() bool { return a.Definition == nil }

// Ancestry yields the app, its parent and so on, without the root.
func (a *App) Ancestry() iter.Seq[*App] {
	return func(yield func(*App) bool) {
		// An app that takes over a root's Application can make a cycle.
		for at, depth := a, 0; !at.IsRoot() && depth <= MaxDepth && yield(at); depth++ {
			at = at.Owner
		}
	}
}

// content is the outcome of rendering, which the rounds of a walk share.
type content struct {
	Sources []*Source
	// Rendered has no sources if nothing was rendered.
	Rendered deploy.App

	failures []failure
	// sourceOf leads from the name of a rendered text to its source.
	sourceOf map[string]*Source
	declarations
}

// SourceOf returns the source that renders one of the app's objects.
func (a *App) SourceOf(o *manifest.Object) *Source { return a.sourceOf[o.SourceName()] }

// Origin is an object that an app or root renders.
type Origin struct {
	Owner  *App
	Object *manifest.Object
}

// Definition is an Application as the cluster stores it.
type Definition struct {
	Application argoapi.Application
	// Origin is the Application's manifest, or the ApplicationSet that generates it.
	Origin
	// Home is the cluster that its Argo CD runs in.
	Home argoapi.Cluster

	// spec is the same text for the same spec.
	spec string
}

// IsGenerated reports whether the origin is an ApplicationSet.
func (d *Definition) IsGenerated() bool {
	return d.Object.Kind().GroupKind() == argoapi.ApplicationSetKind
}

// Set is an ApplicationSet, with what kept it from being expanded in full.
type Set struct {
	Origin
	Name    string
	Failure *finding.Failure
	// Gaps are the generators that gave nothing for want of a live service or a cluster.
	Gaps []finding.Gap
	// IsEmpty says that it generates no Application.
	IsEmpty bool
	// MissesClusters says that one of its clusters generators matches none.
	MissesClusters bool
}
