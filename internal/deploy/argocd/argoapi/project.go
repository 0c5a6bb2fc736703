package argoapi

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
)

// DefaultProject exists in every installation, and permits all unless it is redefined.
const DefaultProject = "default"

// Project says what an AppProject permits.
// See https://github.com/argoproj/argo-cd/blob/v3.4.3/pkg/apis/application/v1alpha1/app_project_types.go.
type Project struct {
	Name string
	// MayInherit says that a global project, which the repository lacks, may permit more.
	MayInherit bool

	// specs has its own, and then those of the global projects that select it.
	specs        []manifest.Field
	repositories []string
}

func (i *Installation) addProject(o *manifest.Object) {
	if i.projects == nil {
		i.projects, i.strayProjects = map[string]manifest.Field{}, map[string]string{}
	}
	switch namespace := o.LiveNamespace(); {
	case !i.reads(namespace):
		i.strayProjects[o.Name()] = namespace
	case namespace == i.Namespace || !i.projects[o.Name()].Exists:
		i.projects[o.Name()] = o.Get()
	}
}

// StrayProject returns a namespace other than Argo CD's that has a project of this name, or "".
func (i *Installation) StrayProject(name string) string { return i.strayProjects[name] }

// Project returns the AppProject of that name, if one was seen in Argo CD's namespace.
// See GetAppProjectByName in https://github.com/argoproj/argo-cd/blob/v3.4.3/util/argo/argo.go.
func (i *Installation) Project(name string) (Project, bool) {
	root, found := i.projects[name]
	p := Project{Name: name, specs: []manifest.Field{root.Get("spec")}, repositories: i.scopedRepositories[name]}
	if name == DefaultProject {
		p.specs = append(p.specs, keptOfBuiltin(root.Get("spec")))
	}
	for _, global := range i.globalProjects {
		selector, err := metav1.LabelSelectorAsSelector(&global.LabelSelector)
		if err != nil || global.ProjectName == name || !selector.Matches(labels.Set(root.Get("metadata", "labels").TextMap())) {
			continue
		}
		inherited, isSeen := i.projects[global.ProjectName]
		p.specs, p.MayInherit = append(p.specs, inherited.Get("spec")), p.MayInherit || !isSeen
	}
	return p, found
}

// keptOfBuiltin returns what an apply leaves of the default project that Argo CD makes at its start: the lists that spec does not state.
func keptOfBuiltin(spec manifest.Field) manifest.Field {
	kept := map[string]any{
		"sourceRepos":              []any{"*"},
		"destinations":             []any{map[string]any{"server": "*", "namespace": "*"}},
		"clusterResourceWhitelist": []any{map[string]any{"group": "*", "kind": "*"}},
	}
	maps.DeleteFunc(kept, func(key string, _ any) bool { return spec.Get(key).Exists })
	return manifest.Field{Value: kept, Exists: true}
}

// globalProject is an entry of globalProjects in argocd-cm.
type globalProject struct {
	ProjectName   string               `json:"projectName"`
	LabelSelector metav1.LabelSelector `json:"labelSelector"`
}

// entries returns one of the project's lists, with what it inherits.
func (p Project) entries(key string) (all []manifest.Field) {
	for _, spec := range p.specs {
		all = append(all, spec.Get(key).Items()...)
	}
	return all
}

// Forbids reports whether an Application's project is known not to permit an object. The namespace of a cluster-scoped one is "".
func (i *Installation) Forbids(a Application, kind schema.GroupKind, namespace, name string) bool {
	p, found := i.Project(a.Project())
	if !found || p.MayInherit {
		return false
	}
	cluster, _ := i.Find(a.Destination())
	if namespace == "" {
		return !p.PermitsKind(kind, name, false)
	}
	// A kind with no CRD has a namespace here, and may yet be cluster-scoped.
	mayBeClusterScoped := !apiserver.IsBuiltin(kind.WithVersion("v1")) && p.PermitsKind(kind, name, false)
	return !mayBeClusterScoped && (!p.PermitsKind(kind, name, true) || !p.PermitsDestination(cluster, namespace))
}

// ProjectNames lists the AppProjects that were seen.
func (i *Installation) ProjectNames() []string { return slices.Sorted(maps.Keys(i.projects)) }

// PermitsSource needs one pattern that matches, and no negated one that refuses.
func (p Project) PermitsSource(repoURL string) bool {
	permitted := false
	patterns := slices.Clone(p.repositories)
	for _, spec := range p.specs {
		patterns = append(patterns, spec.Get("sourceRepos").Texts()...)
	}
	for _, entry := range patterns {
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
	permitted := cluster.Project == p.Name && (len(cluster.Namespaces) == 0 || slices.Contains(cluster.Namespaces, namespace))
	knowsName, knowsServer := cluster.Name != "", cluster.Server != StandInServer(cluster.Name)
	for _, entry := range p.entries("destinations") {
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

// RefusesCluster reports whether the project takes only clusters whose Secret names it, and this is not known to be one.
func (p Project) RefusesCluster(cluster Cluster) bool {
	return p.specs[0].Get("permitOnlyProjectScopedClusters").IsTrue() && cluster.Project != p.Name
}

// HasServiceAccountFor reports whether a sync that impersonates finds an account for a destination.
func (p Project) HasServiceAccountFor(cluster Cluster, namespace string) bool {
	return slices.ContainsFunc(p.specs[0].Get("destinationServiceAccounts").Items(), func(entry manifest.Field) bool {
		isOfServer := cluster.Server == StandInServer(cluster.Name) || matchesGlob(entry.Get("server").Text(), cluster.Server)
		return isOfServer && matchesGlob(entry.Get("namespace").Text(), namespace)
	})
}

// PermitsKind knows that namespaced kinds are permitted unless listed, and others only if listed.
func (p Project) PermitsKind(kind schema.GroupKind, name string, isNamespaced bool) bool {
	lists := func(key string) bool {
		return slices.ContainsFunc(p.entries(key), func(entry manifest.Field) bool {
			names := entry.Get("name").Text()
			return matchesPath(entry.Get("group").Text(), kind.Group) && matchesPath(entry.Get("kind").Text(), kind.Kind) &&
				(names == "" || matchesPath(names, name))
		})
	}
	if isNamespaced {
		// An empty list permits nothing, and only an absent one permits all.
		const whitelist = "namespaceResourceWhitelist"
		isAllowed := lists(whitelist) || (!p.specs[0].Get(whitelist).IsSet() && len(p.entries(whitelist)) == 0)
		return isAllowed && !lists("namespaceResourceBlacklist")
	}
	return lists("clusterResourceWhitelist") && !lists("clusterResourceBlacklist")
}

// PermitsAppsIn is about Applications outside Argo CD's own namespace.
func (p Project) PermitsAppsIn(namespace string) bool {
	return listsNamespace(p.specs[0].Get("sourceNamespaces").Texts(), namespace)
}

// AppNamespaces is the setting that makes Argo CD read Applications outside its own namespace, and whether it lists one.
func (i *Installation) AppNamespaces(namespace string) (setting Setting, lists bool) {
	setting = i.Parameter("application.namespaces")
	return setting, listsNamespace(config.SplitList(setting.Value), namespace)
}

func listsNamespace(patterns []string, namespace string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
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
	if !strings.ContainsAny(pattern, `*?[]{}\`) {
		return pattern == text
	}
	compiled, err := glob.Compile(pattern, separators...)
	return err == nil && compiled.Match(text)
}

func matchesPath(pattern, text string) bool {
	matches, _ := path.Match(pattern, text)
	return matches
}
