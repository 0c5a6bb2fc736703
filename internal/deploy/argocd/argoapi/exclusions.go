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

// Excludes reports whether Argo CD leaves a kind alone in a destination's cluster.
func (i *Installation) Excludes(kind schema.GroupKind, to Destination) bool {
	if len(i.exclusions)+len(i.inclusions) == 0 {
		return false
	}
	cluster, _ := i.Find(to)
	isForCluster := func(f kindFilter) bool { return anyGlobMatches(f.Clusters, cluster.Server) }
	matches := func(f kindFilter) bool {
		hasKind := len(f.Kinds) == 0 || slices.Contains(f.Kinds, "*") || slices.Contains(f.Kinds, kind.Kind)
		return hasKind && anyGlobMatches(f.APIGroups, kind.Group) && isForCluster(f)
	}
	isLeftOut := slices.ContainsFunc(i.inclusions, isForCluster) && !slices.ContainsFunc(i.inclusions, matches)
	return isLeftOut || slices.ContainsFunc(i.exclusions, matches)
}
