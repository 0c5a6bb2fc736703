package argocd

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/input/render"
)

// split gives each Argo CD its roots. Where the paths of two rivals part, the two names are environments:
// a root belongs to the first such name in its path, or else to all of them.
func split(env config.Environment, roots []*root, top string) []Environment {
	names := map[string]bool{}
	for _, r := range roots {
		if r.variant != "" {
			names[r.variant] = true
		}
	}
	for pair, rivalry := range rivalries(roots) {
		a, b := elements(pair[0], top), elements(pair[1], top)
		if len(a) == 0 || len(b) == 0 || pair[0].variant+pair[1].variant != "" {
			continue
		}
		at := 0
		for at < min(len(a), len(b))-1 && a[at] == b[at] {
			at++
		}
		// One name twice among plain apps is more likely a mistake, which is then reported.
		bothLeadOn := len(pair[0].leadsTo.Apps) > 1 && len(pair[1].leadsTo.Apps) > 1
		areInListOfEnvironments := at > 0 && slices.Contains([]string{"clusters", "environments", "envs", "regions", "sites", "stages"}, a[at-1])
		if a[at] != b[at] && (rivalry.names > 1 || (rivalry.names == 1 && bothLeadOn && rivalry.isOfRoots) || (namesStage(a[at]) && namesStage(b[at])) || (rivalry.names > 0 && areInListOfEnvironments)) {
			names[a[at]], names[b[at]] = true, true
		}
	}
	if len(names) == 0 {
		return []Environment{{Environment: env, Inputs: inputsOf(roots)}}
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
			environments = append(environments, Environment{Environment: env, Inputs: inputsOf(own)})
		}
	}
	return environments
}

// rivalry is between two roots that deploy to one namespace, or give one name to different apps.
type rivalry struct {
	names int
	// isOfRoots says that such a name is of Applications that the roots hold themselves.
	isOfRoots bool
}

func rivalries(roots []*root) map[[2]*root]rivalry {
	type claim struct {
		*root
		app *App
	}
	found, byName, byPlace := map[[2]*root]rivalry{}, map[string]claim{}, map[[2]string]*root{}
	for _, r := range roots {
		if r.leadsTo == nil {
			continue
		}
		for _, a := range r.leadsTo.Apps {
			if first, isTaken := byName[a.Name]; !isTaken {
				byName[a.Name] = claim{r, a}
			} else if pair := [2]*root{first.root, r}; first.root != r && first.app.spec != a.spec {
				found[pair] = rivalry{found[pair].names + 1, found[pair].isOfRoots || a.depth+first.app.depth == 2}
			}
			place := [2]string{a.Cluster.Server, a.Application.Destination().Namespace}
			if first := byPlace[place]; first == nil {
				byPlace[place] = r
			} else if pair := [2]*root{first, r}; first != r && place[1] != a.Application.Namespace() {
				found[pair] = rivalry{found[pair].names, found[pair].isOfRoots}
			}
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
	return slices.DeleteFunc(strings.Split(r.variant+"/"+filepath.ToSlash(path), "/"), func(element string) bool { return element == ".." || element == "" })
}

func namesStage(element string) bool {
	words := strings.FieldsFunc(strings.ToLower(element), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"dev", "development", "test", "testing", "qa", "uat", "stage", "staging", "stg", "preprod", "nonprod", "prod", "production", "prd", "sandbox"}, word)
	})
}
