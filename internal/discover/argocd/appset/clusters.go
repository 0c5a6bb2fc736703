package appset

import (
	"encoding/base64"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
)

const (
	secretTypeLabel = "argocd.argoproj.io/secret-type"
	localName       = "in-cluster"
	localServer     = "https://kubernetes.default.svc"
)

// Cluster is a destination that Argo CD knows.
type Cluster struct {
	Name, Server, Project string
	Labels, Annotations   map[string]string
	// HasSecret says that a cluster Secret declares it. Generators see only such clusters,
	// and the built-in in-cluster, which needs no entry and matches no selector.
	HasSecret bool
}

// ClusterOf reads a cluster Secret, without its credentials. It returns false for any other object.
func ClusterOf(secret map[string]any) (Cluster, bool) {
	root := manifest.Field{Value: secret}
	labels := root.Get("metadata", "labels").TextMap()
	if root.Get("apiVersion").Text() != "v1" || root.Get("kind").Text() != "Secret" || labels[secretTypeLabel] != "cluster" {
		return Cluster{}, false
	}
	text := func(key string) string {
		if plain := root.Get("stringData", key); plain.IsSet() {
			return plain.Text()
		}
		decoded, err := base64.StdEncoding.DecodeString(root.Get("data", key).Text())
		if err != nil {
			return ""
		}
		return string(decoded)
	}
	annotations := root.Get("metadata", "annotations").TextMap()
	// It repeats the whole Secret.
	delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
	return Cluster{text("name"), text("server"), text("project"), labels, annotations, true}, true
}

type clusterUse struct {
	path    manifest.Path
	matched bool
}

func (e *expander) clusters(generator manifest.Field) ([]parameters, error) {
	terms, err := labelSelector(generator.Get("selector"))
	if err != nil {
		return nil, err
	}
	byName := map[string]Cluster{}
	for _, cluster := range e.Clusters {
		labels := map[string]string{secretTypeLabel: "cluster"}
		maps.Copy(labels, cluster.Labels)
		if cluster.Labels = labels; cluster.HasSecret && terms.match(labels) {
			byName[cluster.Name] = cluster
		}
	}
	var matched []Cluster
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		matched = append(matched, byName[name])
	}
	if len(terms) == 0 && !slices.ContainsFunc(matched, func(c Cluster) bool { return c.Server == localServer }) {
		matched = append(matched, Cluster{Name: localName, Server: localServer})
	}
	e.noteClusterUse(generator.Path, len(matched) > 0)

	var sets []parameters
	for _, cluster := range matched {
		set, err := e.inStyle(generator, cluster.parameters())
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

func (c Cluster) parameters() parameters {
	set := parameters{"name": c.Name, "nameNormalized": normalize(c.Name), "server": c.Server, "project": c.Project}
	if c.HasSecret {
		metadata := parameters{"labels": c.Labels}
		if len(c.Annotations) > 0 {
			metadata["annotations"] = maps.Clone(c.Annotations)
		}
		set["metadata"] = metadata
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
