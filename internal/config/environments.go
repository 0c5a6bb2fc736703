package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
)

const environmentsKey = "environments"

// Environment is one installation of Argo CD, with the root apps and the clusters that it manages.
type Environment struct {
	Name     string
	Roots    []string
	Clusters []Cluster
	// Generators stands in for live services: parameter sets by the generator's field name, such as pullRequest.
	Generators map[string][]map[string]any
	Settings   Config
}

// Cluster is a destination by the name that Argo CD has for it.
type Cluster struct {
	Name, Server        string
	Labels, Annotations map[string]string
	// APIVersions are served besides the built-in APIs and the CRDs that apps install.
	APIVersions []string
	Settings    Config
}

// LiveGenerators are the generators whose parameters come from a service.
var LiveGenerators = []string{"pullRequest", "scmProvider", "plugin", "clusterDecisionResource"}

func (r *reader) environments(all manifest.Field) []Environment {
	var environments []Environment
	for _, entry := range r.entries(all) {
		e := Environment{Name: entry.Key()}
		e.Settings = r.settings(entry, map[string]func(manifest.Field){
			"roots":      func(f manifest.Field) { e.Roots = r.texts(f) },
			"clusters":   func(f manifest.Field) { e.Clusters = r.clusters(f) },
			"generators": func(f manifest.Field) { e.Generators = r.generators(f) },
		})
		// The name becomes a folder under --out.
		if !filepath.IsLocal(e.Name) || strings.ContainsAny(e.Name, `/\`) {
			r.fail(entry, fmt.Errorf("%q is not a name for an environment, as it is none for a folder", e.Name))
		}
		environments = append(environments, e)
	}
	return environments
}

func (r *reader) clusters(all manifest.Field) []Cluster {
	var clusters []Cluster
	for _, entry := range r.entries(all) {
		c := Cluster{Name: entry.Key()}
		c.Settings = r.settings(entry, map[string]func(manifest.Field){
			"server":      func(f manifest.Field) { c.Server = strings.Join(r.texts(f), ",") },
			"labels":      func(f manifest.Field) { c.Labels = r.textMap(f) },
			"annotations": func(f manifest.Field) { c.Annotations = r.textMap(f) },
			"apiVersions": func(f manifest.Field) { c.APIVersions = SplitList(strings.Join(r.texts(f), ",")) },
		})
		clusters = append(clusters, c)
	}
	return clusters
}

func (r *reader) generators(all manifest.Field) map[string][]map[string]any {
	generators := map[string][]map[string]any{}
	for _, entry := range r.entries(all) {
		if !slices.Contains(LiveGenerators, entry.Key()) {
			r.fail(entry, notOneOf(entry.Key(), LiveGenerators))
		}
		sets, isList := entry.Value.([]any)
		generators[entry.Key()] = make([]map[string]any, len(sets))
		for i, set := range entry.Items() {
			generators[entry.Key()][i] = set.Map()
			isList = isList && set.Map() != nil
		}
		if !isList {
			r.fail(entry, errors.New(entry.Key()+": it takes a list of maps of parameters"))
		}
	}
	return generators
}
