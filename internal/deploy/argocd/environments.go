package argocd

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/input/render"
)

// split gives each Argo CD its roots. Two roots that clash belong to different environments, which are named after
// the first elements in which their paths differ. A root belongs to the first such name in its path, or else to all environments.
func split(env config.Environment, roots []*root, top string) []Environment {
	names := map[string]bool{}
	for _, r := range roots {
		if r.variant != "" {
			names[r.variant] = true
		}
	}
	for pair, clash := range clashes(roots) {
		for _, name := range environmentNames(pair, clash, top) {
			names[name] = true
		}
	}
	if len(names) == 0 {
		return []Environment{{Environment: env, RootSources: sourcesOf(roots)}}
	}
	var environments []Environment
	for _, name := range slices.Sorted(maps.Keys(names)) {
		own := slices.DeleteFunc(slices.Clone(roots), func(r *root) bool {
			path := elements(r, top)
			at := slices.IndexFunc(path, func(element string) bool { return names[element] })
			return at >= 0 && path[at] != name
		})
		if slices.ContainsFunc(own, func(r *root) bool { return slices.Contains(elements(r, top), name) }) {
			env.Name = name
			environments = append(environments, Environment{Environment: env, RootSources: sourcesOf(own)})
		}
	}
	return environments
}

var environmentFolders = []string{"clusters", "environments", "envs", "regions", "sites", "stages"}

// environmentNames returns none for a clash that is more likely a mistake, which is then reported.
func environmentNames(pair [2]*root, c clash, top string) []string {
	a, b := elements(pair[0], top), elements(pair[1], top)
	if len(a) == 0 || len(b) == 0 || pair[0].variant+pair[1].variant != "" {
		return nil
	}
	at := 0
	for at < min(len(a), len(b))-1 && a[at] == b[at] {
		at++
	}
	areAppsOfApps := c.isOfRoots && len(pair[0].leadsTo.Apps) > 1 && len(pair[1].leadsTo.Apps) > 1
	areInEnvironmentFolder := at > 0 && slices.Contains(environmentFolders, a[at-1])
	areStages := namesStage(a[at]) && namesStage(b[at])
	areEnvironments := c.names > 1 || (c.names == 1 && (areAppsOfApps || areInEnvironmentFolder)) || areStages || c.places >= manyPlaces
	if a[at] == b[at] || !areEnvironments {
		return nil
	}
	return []string{a[at], b[at]}
}

// manyPlaces is more namespaces than the roots of one Argo CD tend to share, such as kube-system and monitoring.
const manyPlaces = 5

// clash is between two roots that deploy to one namespace, or give one name to different apps.
type clash struct {
	names, places int
	// isOfRoots says that such a name is of Applications that the roots hold themselves.
	isOfRoots bool
}

func clashes(roots []*root) map[[2]*root]clash {
	type claim struct {
		*root
		app *App
	}
	var claims []claim
	for _, r := range roots {
		if r.leadsTo == nil {
			continue
		}
		for _, a := range r.leadsTo.Apps {
			claims = append(claims, claim{r, a})
		}
	}
	found, byName, byPlace := map[[2]*root]clash{}, map[string]claim{}, map[[2]string]*root{}
	// counted has the last root that was found to share each place. A root's claims come in a row.
	counted := map[[2]string]*root{}
	for _, c := range claims {
		a := c.app
		first := cmp.Or(byName[a.Name], c)
		byName[a.Name] = first
		if pair := [2]*root{first.root, c.root}; first.root != c.root && first.app.spec != a.spec {
			known := found[pair]
			found[pair] = clash{known.names + 1, known.places, known.isOfRoots || a.depth+first.app.depth == 2}
		}
		namespace := a.Application.Destination().Namespace
		place := [2]string{a.Cluster.Server, namespace}
		byPlace[place] = cmp.Or(byPlace[place], c.root)
		pair := [2]*root{byPlace[place], c.root}
		if pair[0] != pair[1] && namespace != a.Application.Namespace() && counted[place] != c.root {
			known := found[pair]
			known.places++
			found[pair], counted[place] = known, c.root
		}
	}
	return found
}

// elements returns a root's variant, the folders on the way to it, and its own name without an extension.
func elements(r *root, top string) []string {
	path, _ := filepath.Rel(top, r.real)
	if r.Kind == render.File {
		path = strings.TrimSuffix(path, filepath.Ext(path))
	}
	all := strings.Split(r.variant+"/"+filepath.ToSlash(path), "/")
	return slices.DeleteFunc(all, func(element string) bool { return element == ".." || element == "" })
}

var stageWords = []string{
	"dev", "development", "test", "testing", "qa", "uat", "stage", "staging", "stg", "preprod", "nonprod",
	"prod", "production", "prd", "sandbox",
}

func namesStage(element string) bool {
	words := strings.FieldsFunc(strings.ToLower(element), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(stageWords, word) })
}
