// Package argocd finds what one Argo CD would deploy, by following its Applications and ApplicationSets.
package argocd

import (
	"context"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/input/render"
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
	Pipeline *pipeline.Pipeline
	Cache    *render.Cache
	// Common has the settings of every app, and the rendering options of the roots.
	Common app.App
	// IgnoreOwnConfig leaves each app's .preadmit.yaml unread.
	IgnoreOwnConfig bool
	// Home is the folder, within the checkout, whose .preadmit.yaml is among the settings already.
	Home string
	// Progress, if set, is told of each app that is begun.
	Progress func(name string, done, total int)
}

// Environment is one Argo CD, with its roots as the apps that render them.
type Environment struct {
	config.Environment
	Inputs []app.App
	// Before, if set, is [rule.Plan.Before] for the cluster with that address.
	Before func(server string, o *manifest.Object) rule.Applied
}

// Deployment is all that an environment leads to. Its apps are edited, and not yet judged.
type Deployment struct {
	// Inputs are the roots, and Apps the Applications, parents first.
	Inputs, Apps []*App
	Sets         []Set
	// ArgoCDs has an installation for the local cluster, and for any other to which Applications are deployed, by address.
	ArgoCDs map[string]*argoapi.Installation
}

// App is an Application or a root, with what it renders.
type App struct {
	// Definition is nil for a root.
	*Definition
	*Content
	// Name is Argo CD's name for it, after the cluster's for an Argo CD that another one deploys to.
	Name    string
	Cluster argoapi.Cluster
	// IsSkipped says that skipApps names it.
	IsSkipped bool

	depth int
}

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

// Position returns where the user wrote a field of the Application.
func (d *Definition) Position(ctx context.Context, field manifest.Path) finding.Position {
	if d.IsGenerated() {
		field = slices.Concat(manifest.Keys("spec", "template"), field)
	}
	return d.Origin.Position(ctx, field)
}

// Position returns where the user wrote a field of the object. For a source that is not in the working tree,
// that is the source's entry in its Application, and the template names the rest.
func (o Origin) Position(ctx context.Context, field manifest.Path) finding.Position {
	s := o.Owner.sourceOf[o.Object]
	return o.Owner.Place(ctx, s, s.Locator().Field(ctx, o.Object, field))
}

// Set is an ApplicationSet, with what kept it from being expanded whole.
type Set struct {
	Origin
	Name    string
	Failure *Failure
	// Gaps are the generators that gave nothing for want of a live service or a cluster.
	Gaps []Gap
	// IsEmpty says that it generates no Application.
	IsEmpty bool
}

// Gap is a generator that was not expanded.
type Gap struct {
	Field  manifest.Path
	Reason string
}

// Content is the outcome of rendering and editing.
type Content struct {
	Sources []*Source
	// Result is nil if nothing was rendered.
	Result   *pipeline.Result
	Failures []Failure
	Settings config.Config
	Host     rule.Host

	sourceOf map[*manifest.Object]*Source
}

// SourceOf returns the source that renders one of the objects.
func (c *Content) SourceOf(o *manifest.Object) *Source { return c.sourceOf[o] }

// Objects returns those that Argo CD gets.
func (c *Content) Objects() []*manifest.Object {
	if c.Result == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Result.Objects), (*manifest.Object).Dropped)
}

// Failure is why an app, or a part of it, was not rendered.
type Failure struct {
	Err error
	// Source is nil for an error of the definition, which is at Field.
	Source *Source
	Field  manifest.Path
}

func failureAt(field manifest.Path, format string, args ...any) Failure {
	return Failure{Err: &manifest.InputError{Reason: fmt.Sprintf(format, args...)}, Field: field}
}
