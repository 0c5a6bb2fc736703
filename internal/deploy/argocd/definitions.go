package argocd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/appset"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// definitionsIn returns the Applications that the apps render or generate, and adds their sets to found.
func (w *walk) definitionsIn(ctx context.Context, apps []*App, found *Deployment) (definitions []*Definition) {
	for _, owner := range apps {
		for _, stream := range owner.streams {
			for _, o := range stream.Objects() {
				definitions = append(definitions, w.definitionsOf(ctx, Origin{owner, o}, found)...)
			}
		}
		if len(definitions) > MaxApps {
			break
		}
	}
	return definitions
}

func (w *walk) definitionsOf(ctx context.Context, origin Origin, found *Deployment) []*Definition {
	o := origin.Object
	switch kind := o.Kind().GroupKind(); {
	case o.IsEncrypted() || !origin.Owner.Deployer(nil).Schedule(o).IsApplied:
	case isMisspelled(o):
		message := "this is neither an Application nor an ApplicationSet of " + argoapi.APIVersion + ", so Argo CD deploys nothing from it"
		failure := &finding.Failure{Position: origin.Position(ctx, manifest.Keys("apiVersion")), Message: message, OfInput: true}
		found.Sets = append(found.Sets, Set{Origin: origin, Name: o.Name(), Failure: failure})
	case kind == argoapi.ApplicationKind:
		return []*Definition{define(origin, stored(origin))}
	case kind == argoapi.ApplicationSetKind:
		set, generated := w.expand(ctx, origin)
		found.Sets = append(found.Sets, set)
		return generated
	}
	return nil
}

// Deployer returns what sends the app's objects. Without argoCDs it knows nothing of the installation.
func (a *App) Deployer(argoCDs map[string]*argoapi.Installation) *argosync.Deployer {
	if a.IsRoot() {
		return &argosync.Deployer{}
	}
	return argosync.For(a.Application, argoCDs[a.Home.Server])
}

// isMisspelled knows an Application or ApplicationSet by its spec, where only one of its apiVersion and kind is right.
func isMisspelled(o *manifest.Object) bool {
	kind := o.Kind().Kind
	hasKind := kind == argoapi.ApplicationKind.Kind || kind == argoapi.ApplicationSetKind.Kind
	hasVersion := o.Kind().GroupVersion().String() == argoapi.APIVersion
	if hasKind == hasVersion {
		return false
	}
	has := func(key string) bool { return o.Get("spec", key).IsSet() }
	return (has("destination") && (has("source") || has("sources"))) || (has("generators") && has("template"))
}

func define(origin Origin, value map[string]any) *Definition {
	if metadata, isMap := value["metadata"].(map[string]any); isMap {
		metadata["namespace"] = origin.Object.LiveNamespace()
	}
	application := argoapi.Application{Field: manifest.Field{Value: value, Exists: true}}
	return &Definition{Application: application, Origin: origin, Home: origin.Owner.Cluster, spec: manifest.Inline(value["spec"])}
}

// stored returns a copy of the object as the cluster keeps it: a client-side apply drops nulls.
func stored(origin Origin) map[string]any {
	value := runtime.DeepCopyJSON(origin.Object.Value())
	if !origin.Owner.Deployer(nil).IsServerSide(origin.Object) {
		deploy.DropNulls(value)
	}
	return value
}

type expansionKey struct {
	set            *manifest.Object
	clusters       string
	hasNewGlobbing bool
}

func (w *walk) expand(ctx context.Context, origin Origin) (Set, []*Definition) {
	argoCD := w.learned.argoCD(origin.Owner.Cluster.Server)
	o, clusters := origin.Object, argoCD.Clusters
	expansion, err := w.expansions.Get(expansionKey{o, fmt.Sprint(clusters), argoCD.HasNewGlobbing()}, func() (appset.Expansion, error) {
		return appset.Expand(ctx, stored(origin), appset.Environment{
			Clusters: clusters, Listings: &w.listings, HasNewGlobbing: argoCD.HasNewGlobbing(),
			Tree: func(ctx context.Context, repoURL, revision string) (string, error) {
				tree, err := w.tree(ctx, repoURL, revision)
				return tree.Dir, err
			},
			Parameters: func(generator string) ([]map[string]any, bool) {
				sets, isGiven := w.env.Generators[generator]
				return sets, isGiven
			},
		})
	})
	set := Set{Origin: origin, Name: o.Name(), IsEmpty: len(expansion.Applications) == 0, MissesClusters: len(expansion.Unmatched) > 0}
	if failed, isFailed := errors.AsType[*appset.Error](err); isFailed {
		if !isOfEnvironment(err) {
			err = blameInput(err)
		}
		set.Failure = new(manifest.FailureOf(err))
		set.Failure.Position = origin.Position(ctx, failed.Path)
	}
	for _, skipped := range expansion.Skipped {
		set.Gaps = append(set.Gaps, set.GapAt(ctx, skipped.Path, skipped.Reason))
	}
	// Where other clusters are declared, a selector that matches none is how an app is turned off.
	if !slices.ContainsFunc(clusters, func(c argoapi.Cluster) bool { return c.HasSecret }) {
		const reason = "no cluster is declared; list them under the environment's clusters in .preadmit.yaml"
		for _, generator := range expansion.Unmatched {
			set.Gaps = append(set.Gaps, set.GapAt(ctx, generator, reason))
		}
	}
	var definitions []*Definition
	for _, generated := range expansion.Applications {
		definitions = append(definitions, define(origin, generated.Manifest))
	}
	return set, definitions
}

// Generators returns those of one kind, also within a matrix or a merge.
func (s Set) Generators(kind string) []manifest.Field {
	return s.Object.Get("spec").Select("generators[]."+kind, "generators[].matrix.generators[]."+kind, "generators[].merge.generators[]."+kind)
}

// GapAt says why a field of the set gave no Application.
func (s Set) GapAt(ctx context.Context, field manifest.Path, reason string) finding.Gap {
	return finding.Gap{Name: s.Name, IsSet: true, Position: s.Position(ctx, field), Reason: reason, IsAccepted: true}
}
