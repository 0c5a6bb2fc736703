package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

const environmentsKey = "environments"

// Environment is one Argo CD.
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

// reader reads the entries of a config, and keeps the first error.
type reader struct {
	object *manifest.Object
	err    error
}

func (r *reader) fail(at manifest.Field, err error) {
	if r.err == nil && err != nil {
		r.err = &manifest.SetupError{Position: r.object.Position(at.Path), Reason: "config: " + err.Error()}
	}
}

// settings reads a map of keys. own has the readers of the keys that are particular to this map.
func (r *reader) settings(keys manifest.Field, own map[string]func(manifest.Field)) Config {
	var c Config
	for _, entry := range r.entries(keys) {
		if read, isOwn := own[entry.Key()]; isOwn {
			read(entry)
			continue
		}
		if _, err := FindKey(entry.Key()); err != nil {
			if hint := suggest.Hint(entry.Key(), slices.Sorted(maps.Keys(own))); hint != "" {
				err = fmt.Errorf("unknown key %q%s", entry.Key(), hint)
			}
			r.fail(entry, err)
		}
		r.fail(entry, c.Set(entry.Key(), r.texts(entry)...))
	}
	return c
}

func (r *reader) entries(f manifest.Field) []manifest.Field {
	if f.IsSet() && f.Map() == nil {
		r.fail(f, fmt.Errorf("%s: it takes a map of keys and values", f.Key()))
	}
	return f.Entries()
}

// texts returns values as they were typed, so that kubeVersion: 1.40 is not read as 1.4.
func (r *reader) texts(entry manifest.Field) []string {
	fields := []manifest.Field{entry}
	if _, isList := entry.Value.([]any); isList {
		fields = entry.Items()
	}
	var values []string
	for _, field := range fields {
		switch value := field.Value.(type) {
		case nil:
		case string:
			values = append(values, value)
		case []any, map[string]any:
			r.fail(entry, fmt.Errorf("%s: it takes text or a list of texts", entry.Key()))
		default:
			values = append(values, r.object.Typed(field.Path))
		}
	}
	return values
}

func (r *reader) textMap(f manifest.Field) map[string]string {
	texts := map[string]string{}
	for _, entry := range r.entries(f) {
		texts[entry.Key()] = strings.Join(r.texts(entry), ",")
	}
	return texts
}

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
			r.fail(entry, fmt.Errorf("%q is not one of %s%s", entry.Key(), strings.Join(LiveGenerators, ", "), suggest.Hint(entry.Key(), LiveGenerators)))
		}
		sets, isList := entry.Value.([]any)
		generators[entry.Key()] = make([]map[string]any, len(sets))
		for i, set := range entry.Items() {
			generators[entry.Key()][i], isList = set.Map(), isList && set.Map() != nil
		}
		if !isList {
			r.fail(entry, errors.New(entry.Key()+": it takes a list of maps of parameters"))
		}
	}
	return generators
}
