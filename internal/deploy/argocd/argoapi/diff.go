package argoapi

import (
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/manifest"
)

// DiffsServerSide reports whether Argo CD asks the API server what an app's objects would become. The installation may be nil.
// See CompareAppState in https://github.com/argoproj/argo-cd/blob/v3.4.3/controller/state.go.
func (i *Installation) DiffsServerSide(a Application) bool {
	has := func(option string) bool {
		for stated := range strings.SplitSeq(a.Get("metadata", "annotations", "argocd.argoproj.io/compare-options").Text(), ",") {
			if strings.TrimSpace(stated) == option {
				return true
			}
		}
		return false
	}
	return !has("ServerSideDiff=false") && (has("ServerSideDiff=true") || (i != nil && i.Parameter("controller.diff.server.side").IsOn()))
}

// ignoredDifferences reads what the data of argocd-cm leaves out of every app's diff, as entries of an Application's ignoreDifferences.
// See https://github.com/argoproj/argo-cd/blob/v3.4.3/docs/user-guide/diffing.md.
func ignoredDifferences(data manifest.Field) (entries []manifest.Field) {
	add := func(groupKind, separator, text string) {
		var entry map[string]any
		if yaml.Unmarshal([]byte(text), &entry) != nil || entry == nil {
			return
		}
		group, kind, hasGroup := strings.Cut(groupKind, separator)
		switch {
		case groupKind == "all":
			group, kind = "*", "*"
		case !hasGroup:
			group, kind = "", groupKind
		}
		entry["group"], entry["kind"] = group, kind
		entries = append(entries, manifest.Field{Value: entry, Exists: true})
	}
	for _, setting := range data.Entries() {
		if groupKind, found := strings.CutPrefix(setting.Key(), "resource.customizations.ignoreDifferences."); found {
			add(groupKind, "_", setting.Text())
		}
	}
	var customizations map[string]any
	_ = yaml.Unmarshal([]byte(data.Get("resource.customizations").Text()), &customizations) // What does not parse ignores nothing.
	for _, customization := range (manifest.Field{Value: customizations}).Entries() {
		add(customization.Key(), "/", customization.Get("ignoreDifferences").Text())
	}
	return entries
}

// ignoresAggregatedRoles reads resource.compareoptions.
func ignoresAggregatedRoles(data manifest.Field) bool {
	var options struct {
		IgnoreAggregatedRoles bool `json:"ignoreAggregatedRoles"`
	}
	return yaml.Unmarshal([]byte(data.Get("resource.compareoptions").Text()), &options) == nil && options.IgnoreAggregatedRoles
}

// IsIgnoredBy reports whether an entry of ignoreDifferences is about an object. Only its group and kind are globs.
func IsIgnoredBy(entry manifest.Field, o *manifest.Object) bool {
	isIfSet := func(key, value string) bool { return entry.Get(key).Text() == "" || entry.Get(key).Text() == value }
	return matchesGlob(entry.Get("kind").Text(), o.Kind().Kind) && matchesGlob(entry.Get("group").Text(), o.Kind().Group) &&
		isIfSet("name", o.Name()) && isIfSet("namespace", o.LiveNamespace())
}
