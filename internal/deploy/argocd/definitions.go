package argocd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/deploy/argocd/appset"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/manifest"
)

// definitionsIn returns the Applications that the apps render or generate, and adds their sets to found.
func (w *walk) definitionsIn(ctx context.Context, apps []*App, found *Deployment) (definitions []*Definition) {
	for _, owner := range apps {
		for _, o := range owner.Objects() {
			kind, origin := o.Kind().GroupKind(), Origin{owner, o}
			if phases, _ := argosync.Phases(o); len(phases) == 0 || o.IsEncrypted() {
				continue
			}
			if isMisspelled(o) {
				failure := failureAt(manifest.Keys("apiVersion"), "this is neither an Application nor an ApplicationSet of %s, so Argo CD deploys nothing from it", argoapi.APIVersion)
				found.Sets = append(found.Sets, Set{Origin: origin, Name: o.Name(), Failure: &failure})
				continue
			}
			switch kind {
			case argoapi.ApplicationKind:
				definitions = append(definitions, define(origin, stored(origin)))
			case argoapi.ApplicationSetKind:
				set, generated := w.expand(ctx, origin)
				found.Sets, definitions = append(found.Sets, set), append(definitions, generated...)
			}
		}
		if len(definitions) > MaxApps {
			break
		}
	}
	return definitions
}

// isMisspelled knows an Application or ApplicationSet by its spec, where only one of its apiVersion and kind is right.
func isMisspelled(o *manifest.Object) bool {
	kind := o.Kind().Kind
	hasKind, hasVersion := kind == argoapi.ApplicationKind.Kind || kind == argoapi.ApplicationSetKind.Kind, o.Kind().GroupVersion().String() == argoapi.APIVersion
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
	if !(argosync.Sync{New: origin.Object, AppOptions: origin.Owner.Host.Plan.SyncOptions}).IsServerSide() {
		dropNulls(value)
	}
	return value
}

func dropNulls(value any) {
	switch v := value.(type) {
	case map[string]any:
		for key, field := range v {
			if dropNulls(field); field == nil {
				delete(v, key)
			}
		}
	case []any:
		for _, item := range v {
			dropNulls(item)
		}
	}
}

type expansionKey struct {
	set      *manifest.Object
	clusters string
}

var errNotProbed = errors.New("it is not in the checkout")

func (w *walk) expand(ctx context.Context, origin Origin) (Set, []*Definition) {
	o, clusters := origin.Object, w.known.argoCD(origin.Owner.Cluster.Server).Clusters
	expansion, err := w.expansions.Get(expansionKey{o, fmt.Sprint(clusters)}, func() (appset.Expansion, error) {
		return appset.Expand(ctx, stored(origin), appset.Environment{
			Clusters: clusters, Listings: &w.listings,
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
	set := Set{Origin: origin, Name: o.Name(), IsEmpty: len(expansion.Applications) == 0}
	if failed, isFailed := errors.AsType[*appset.Error](err); isFailed {
		set.Failure = &Failure{Err: blame(err, !isOfEnvironment(err)), Field: failed.Path}
	}
	for _, skipped := range expansion.Skipped {
		set.Gaps = append(set.Gaps, Gap{skipped.Path, skipped.Reason})
	}
	// Where other clusters are declared, a selector that matches none is how an app is turned off.
	if !slices.ContainsFunc(clusters, func(c argoapi.Cluster) bool { return c.HasSecret }) {
		for _, generator := range expansion.Unmatched {
			set.Gaps = append(set.Gaps, Gap{generator, "no cluster is declared; list them under the environment's clusters in .preadmit.yaml"})
		}
	}
	var definitions []*Definition
	for _, generated := range expansion.Applications {
		definitions = append(definitions, define(origin, generated.Manifest))
	}
	return set, definitions
}
