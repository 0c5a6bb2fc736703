package argoapi

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/manifest"
)

// DefaultProject exists in every installation, and permits all unless it is redefined.
const DefaultProject = "default"

// Project says what an AppProject permits.
// See https://github.com/argoproj/argo-cd/blob/v3.4.3/pkg/apis/application/v1alpha1/app_project_types.go.
type Project struct {
	Name string
	// MayInherit says that a global project may permit more.
	MayInherit bool

	spec         manifest.Field
	repositories []string
}

// Project returns the AppProject of that name, if one was seen.
func (i *Installation) Project(name string) (Project, bool) {
	spec, found := i.projects[name]
	return Project{name, i.hasGlobalProjects, spec, i.scopedRepositories[name]}, found
}

// ProjectNames lists the AppProjects that were seen.
func (i *Installation) ProjectNames() []string { return slices.Sorted(maps.Keys(i.projects)) }

// PermitsSource needs one pattern that matches, and no negated one that refuses.
func (p Project) PermitsSource(repoURL string) bool {
	permitted := false
	for _, entry := range slices.Concat(p.spec.Get("sourceRepos").Texts(), p.repositories) {
		pattern, denies := strings.CutPrefix(entry, "!")
		matches := entry == "*" || matchesGlob(fetch.ArgoCDRepositoryKey(pattern), fetch.ArgoCDRepositoryKey(repoURL), '/')
		if matches && denies {
			return false
		}
		permitted = permitted || matches || denies
	}
	return permitted
}

// PermitsDestination gives the benefit of the doubt where the cluster's name or address is not known.
func (p Project) PermitsDestination(cluster Cluster, namespace string) bool {
	if cluster.Project != p.Name && cluster.HasSecret && p.spec.Get("permitOnlyProjectScopedClusters").IsTrue() {
		return false
	}
	permitted := cluster.Project == p.Name
	knowsName, knowsServer := cluster.Name != "", cluster.Server != StandInServer(cluster.Name)
	for _, entry := range p.spec.Get("destinations").Items() {
		name, server, namespaces := entry.Get("name").Text(), entry.Get("server").Text(), entry.Get("namespace").Text()
		byName := (knowsName && matchesOrNegates(name, cluster.Name)) || (!knowsName && name != "")
		byServer := (knowsServer && matchesOrNegates(server, cluster.Server)) || (!knowsServer && server != "")
		switch inNamespace := matchesOrNegates(namespaces, namespace); {
		case (byName || byServer) && inNamespace:
			permitted = true
		case !byName && isNegated(name), !byServer && isNegated(server) && inNamespace,
			!inNamespace && isNegated(namespaces) && byServer && knowsServer:
			return false
		}
	}
	return permitted
}

// PermitsKind knows that namespaced kinds are permitted unless listed, and others only if listed.
func (p Project) PermitsKind(kind schema.GroupKind, name string, isNamespaced bool) bool {
	lists := func(key string) bool {
		return slices.ContainsFunc(p.spec.Get(key).Items(), func(entry manifest.Field) bool {
			names := entry.Get("name").Text()
			return matchesPath(entry.Get("group").Text(), kind.Group) && matchesPath(entry.Get("kind").Text(), kind.Kind) &&
				(names == "" || matchesPath(names, name))
		})
	}
	if isNamespaced {
		// An empty list forbids everything, unless something rewrites the project without it.
		isAllowed := p.spec.Get("namespaceResourceWhitelist").Len() == 0 || lists("namespaceResourceWhitelist")
		return isAllowed && !lists("namespaceResourceBlacklist")
	}
	return lists("clusterResourceWhitelist") && !lists("clusterResourceBlacklist")
}

// PermitsAppsIn is about Applications outside Argo CD's own namespace.
func (p Project) PermitsAppsIn(namespace string) bool {
	return slices.ContainsFunc(p.spec.Get("sourceNamespaces").Texts(), func(pattern string) bool {
		if len(pattern) > 1 && pattern[0] == '/' && pattern[len(pattern)-1] == '/' {
			// Argo CD's dialect has lookarounds, which do not compile here.
			matches, err := regexp.MatchString(pattern[1:len(pattern)-1], namespace)
			return matches || err != nil
		}
		return matchesGlob(pattern, namespace)
	})
}

func isNegated(pattern string) bool { return strings.HasPrefix(pattern, "!") }

func matchesOrNegates(pattern, text string) bool {
	return matchesGlob(strings.TrimPrefix(pattern, "!"), text) != isNegated(pattern)
}

func matchesGlob(pattern, text string, separators ...rune) bool {
	compiled, err := glob.Compile(pattern, separators...)
	return err == nil && compiled.Match(text)
}

func matchesPath(pattern, text string) bool {
	matches, _ := path.Match(pattern, text)
	return matches
}
