package argocd

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

// Mirrors returns the URLs that are not known to be the checkout's, although it has most of the paths that apps take from them.
// That is so in a fork, in a mirror, and after a repository has moved.
func (d *Deployment) Mirrors(store *fetch.Store) []string {
	balance := map[string]int{}
	isUsed := false
	count := func(repoURL, pattern string) {
		isUsed = isUsed || store.IsCheckout(repoURL)
		if repoURL != "" && !IsTemplate(repoURL) && !strings.HasPrefix(repoURL, "oci://") && !store.IsCheckout(repoURL) {
			balance[repoURL] += evidence(store, repoURL, pattern)
		}
	}
	for _, a := range d.Apps {
		for _, source := range a.Application.Sources() {
			count(source.Get("repoURL").Text(), source.Get("path").Text())
		}
	}
	for _, set := range d.Sets {
		for _, git := range set.Generators("git") {
			for _, pattern := range GeneratedPaths(git) {
				count(git.Get("repoURL").Text(), pattern)
			}
		}
	}
	// Where the checkout goes by a known URL too, one path in common may be chance.
	maps.DeleteFunc(balance, func(_ string, found int) bool { return found < 1 || (isUsed && found < 2) })
	return slices.Sorted(maps.Keys(balance))
}

// usualFolders are in so many repositories that they tell nothing of one with another name.
var usualFolders = []string{"apps", "base", "chart", "charts", "config", "deploy", "helm", "install", "k8s", "kubernetes", "manifests"}

// evidence is 1 for a path that the checkout has, -1 for one that it lacks, and 0 for one that tells nothing.
func evidence(store *fetch.Store, repoURL, pattern string) int {
	dir := filepath.Clean(pattern)
	if at := variable().FindStringIndex(pattern); at != nil {
		dir = filepath.Dir(pattern[:at[0]] + "x")
	}
	switch full := filepath.Join(store.Root(), dir); {
	case dir == "." || !filepath.IsLocal(dir):
		return 0
	case !paths.IsDir(full) && !paths.IsFile(full):
		return -1
	case slices.Contains(usualFolders, dir) && !store.IsNamedLike(repoURL):
		return 0
	}
	return 1
}
