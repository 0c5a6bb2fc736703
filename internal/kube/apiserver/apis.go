package apiserver

import (
	"maps"
	"slices"
	"strings"
)

// APIVersions lists what a cluster serves by default, as "group/version" and "group/version/Kind".
func (s *Server) APIVersions() []string {
	minor, _ := s.candidates()
	apis := map[string]bool{}
	for group, kinds := range strategies() {
		for _, version := range schemeOf(group).PrioritizedVersionsForGroup(group) {
			for kind := range kinds {
				// Beta APIs were on by default until 1.24.
				introduced, removed, known := lifetime(version.WithKind(kind))
				if known && introduced <= minor && minor < removed && (!isPrerelease(version.Version) || (isBeta(version.Version) && introduced < 24)) {
					apis[version.String()], apis[version.String()+"/"+kind] = true, true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(apis))
}

func isBeta(version string) bool { return strings.Contains(version, "beta") }
