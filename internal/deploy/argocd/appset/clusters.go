package appset

import (
	"maps"
	"slices"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/manifest"
)

// clusterUse records whether a clusters generator ever matched a cluster.
type clusterUse struct {
	path    manifest.Path
	matched bool
}

func (e *expander) clusters(generator manifest.Field) ([]parameters, error) {
	terms, err := labelSelector(generator.Get("selector"))
	if err != nil {
		return nil, err
	}
	byName := map[string]argoapi.Cluster{}
	for _, cluster := range e.Clusters {
		labels := map[string]string{argoapi.SecretTypeLabel: "cluster"}
		maps.Copy(labels, cluster.Labels)
		cluster.Labels = labels
		if cluster.HasSecret && terms.match(labels) {
			byName[cluster.Name] = cluster
		}
	}
	var matched []argoapi.Cluster
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		matched = append(matched, byName[name])
	}
	if len(terms) == 0 && !slices.ContainsFunc(matched, func(c argoapi.Cluster) bool { return c.Server == argoapi.LocalServer }) {
		matched = append(matched, argoapi.Cluster{Name: argoapi.LocalName, Server: argoapi.LocalServer})
	}
	e.noteClusterUse(generator.Path, len(matched) > 0)

	var sets []parameters
	for _, cluster := range matched {
		set, err := e.flattenUnlessGo(generator, clusterParameters(cluster))
		if err != nil {
			return nil, err
		}
		if err := e.addValues(set, generator); err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
	if generator.Get("flatList").IsTrue() {
		return []parameters{{"clusters": sets}}, nil
	}
	return sets, nil
}

func clusterParameters(c argoapi.Cluster) parameters {
	set := parameters{"name": c.Name, "nameNormalized": normalize(c.Name), "server": c.Server, "project": c.Project}
	if c.HasSecret {
		// A live Secret has annotations even if its manifest has none: those of whatever applied it.
		annotations := map[string]string{}
		maps.Copy(annotations, c.Annotations)
		set["metadata"] = parameters{"labels": c.Labels, "annotations": annotations}
	}
	return set
}

// noteClusterUse adds up the runs of a generator, since a matrix runs its second many times.
func (e *expander) noteClusterUse(path manifest.Path, matched bool) {
	i := slices.IndexFunc(e.clusterUses, func(use clusterUse) bool { return slices.Equal(use.path, path) })
	if i < 0 {
		e.clusterUses = append(e.clusterUses, clusterUse{path, matched})
	} else if matched {
		e.clusterUses[i].matched = true
	}
}
