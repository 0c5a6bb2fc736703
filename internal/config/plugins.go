package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
)

const pluginsKey = "plugins"

// AnyPlugin is the name in [Repository.Plugins] for an app that leaves the choice of its plugin to Argo CD.
const AnyPlugin = "*"

// Plugin says what one of the repository's own Argo CD plugins does.
type Plugin struct {
	// As is one of [PluginKinds], or "" for the first.
	As                       string
	EnableHelm, Placeholders Switch
	LoadRestrictor           string
}

// PluginKinds are what a plugin may render its folder as.
var PluginKinds = []string{"auto", "helm", "kustomize", "directory"}

// PluginSettings are the keys that a plugin has besides "as".
var PluginSettings = []string{"enableHelm", "loadRestrictor", "placeholders"}

func (r *reader) plugins(all manifest.Field) map[string]Plugin {
	plugins := map[string]Plugin{}
	for _, entry := range r.entries(all) {
		var as string
		c := r.settings(entry, map[string]func(manifest.Field){"as": func(f manifest.Field) { as = strings.Join(r.texts(f), ",") }})
		if as != "" && !slices.Contains(PluginKinds, as) {
			r.fail(entry.Get("as"), fmt.Errorf("as: %w", notOneOf(as, PluginKinds)))
		}
		for _, key := range entry.Entries() {
			if key.Key() != "as" && !slices.Contains(PluginSettings, key.Key()) {
				r.fail(key, fmt.Errorf("a plugin takes as, %s, and not %q", strings.Join(PluginSettings, ", "), key.Key()))
			}
		}
		plugins[entry.Key()] = Plugin{as, c.Repository.EnableHelm, c.Placeholders, c.Repository.LoadRestrictor}
	}
	return plugins
}
