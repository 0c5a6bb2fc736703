package argoapi

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/manifest"
)

// kindFilter is an entry of resource.exclusions or resource.inclusions. An empty list matches all.
type kindFilter struct {
	APIGroups []string `json:"apiGroups"`
	Kinds     []string `json:"kinds"`
	Clusters  []string `json:"clusters"`
}

func kindFilters(setting manifest.Field) (filters []kindFilter) {
	if yaml.Unmarshal([]byte(setting.Text()), &filters) != nil {
		return nil
	}
	return filters
}

func anyGlobMatches(patterns []string, text string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return matchesGlob(pattern, text) })
}

// AlwaysExcludes reports whether every Argo CD leaves a kind alone, whatever its settings.
// See https://github.com/argoproj/argo-cd/blob/v3.4.3/util/settings/resources_filter.go.
func AlwaysExcludes(kind schema.GroupKind) bool {
	return kind.Group == "events.k8s.io" || kind.Group == "metrics.k8s.io" ||
		kind == schema.GroupKind{Kind: "Event"} || kind == schema.GroupKind{Group: "coordination.k8s.io", Kind: "Lease"}
}

// MayExclude reports whether the argocd-cm that comes with Argo CD 3 excludes a kind that people deploy, while the real one is not known.
func (i *Installation) MayExclude(kind schema.GroupKind) bool {
	isShipped := kind == schema.GroupKind{Kind: "Endpoints"} || kind == schema.GroupKind{Group: "discovery.k8s.io", Kind: "EndpointSlice"}
	return isShipped && !i.settings.Exists && i.Version.AtLeast(3, 0)
}

// Excludes reports whether Argo CD leaves a kind alone in an Application's cluster.
func (i *Installation) Excludes(kind schema.GroupKind, of Application) bool {
	if AlwaysExcludes(kind) {
		return true
	}
	if len(i.exclusions)+len(i.inclusions) == 0 {
		return false
	}
	isForCluster := func(f kindFilter) bool {
		if len(f.Clusters) == 0 {
			return true
		}
		cluster, _ := i.Find(of.Destination())
		return anyGlobMatches(f.Clusters, cluster.Server)
	}
	matches := func(f kindFilter) bool {
		hasKind := len(f.Kinds) == 0 || slices.Contains(f.Kinds, "*") || slices.Contains(f.Kinds, kind.Kind)
		return hasKind && anyGlobMatches(f.APIGroups, kind.Group) && isForCluster(f)
	}
	isLeftOut := slices.ContainsFunc(i.inclusions, isForCluster) && !slices.ContainsFunc(i.inclusions, matches)
	return isLeftOut || slices.ContainsFunc(i.exclusions, matches)
}
