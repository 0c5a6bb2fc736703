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
	// balance counts the paths that the checkout has, less those that it lacks.
	balance := map[string]int{}
	count := func(repoURL, pattern string) {
		if repoURL == "" || IsTemplate(repoURL) || strings.HasPrefix(repoURL, "oci://") || store.IsCheckout(repoURL) {
			return
		}
		dir := filepath.Clean(pattern)
		if at := variable().FindStringIndex(pattern); at != nil {
			dir = filepath.Dir(pattern[:at[0]] + "x")
		}
		switch {
		case dir == "." || !filepath.IsLocal(dir):
		case paths.IsDir(filepath.Join(store.Root(), dir)) || paths.IsFile(filepath.Join(store.Root(), dir)):
			balance[repoURL]++
		default:
			balance[repoURL]--
		}
	}
	isUsed := false
	for _, a := range d.Apps {
		for _, source := range a.Application.Sources() {
			count(source.Get("repoURL").Text(), source.Get("path").Text())
			isUsed = isUsed || store.IsCheckout(source.Get("repoURL").Text())
		}
	}
	for _, set := range d.Sets {
		for _, git := range set.Generators("git") {
			for _, pattern := range GeneratedPaths(git) {
				count(git.Get("repoURL").Text(), pattern)
			}
		}
	}
	// Where the checkout goes by a known URL too, one path in common, such as "deploy", is chance.
	maps.DeleteFunc(balance, func(_ string, found int) bool { return found < 1 || (isUsed && found < 2) })
	return slices.Sorted(maps.Keys(balance))
}
