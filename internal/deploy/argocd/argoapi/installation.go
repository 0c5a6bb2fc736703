package argoapi

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// The cluster that an Argo CD runs in goes by these.
const (
	LocalName   = "in-cluster"
	LocalServer = "https://kubernetes.default.svc"
)

// UsualNamespace is where Argo CD is taken to run unless its Applications say otherwise.
const UsualNamespace = "argocd"

// SecretTypeLabel marks the Secrets that declare clusters and repositories.
const SecretTypeLabel = "argocd.argoproj.io/secret-type"

// Cluster is a destination that Argo CD knows.
type Cluster struct {
	Name, Server, Project string
	Labels, Annotations   map[string]string
	// HasSecret says that a cluster Secret declares it. Generators see only such clusters,
	// and the built-in in-cluster, which needs no entry and matches no selector.
	HasSecret bool
	// IsRendered says that the Secret itself was read, so that its project and its namespaces are known.
	IsRendered bool
	// Namespaces, if there are any, confine Argo CD. It then manages cluster-scoped objects only with HasClusterResources.
	Namespaces          []string
	HasClusterResources bool
}

// Manages reports whether Argo CD may have objects in a namespace of the cluster, or with "" cluster-scoped ones.
func (c Cluster) Manages(namespace string) bool {
	return len(c.Namespaces) == 0 || slices.Contains(c.Namespaces, namespace) || (namespace == "" && c.HasClusterResources)
}

// StandInServer is the address of a cluster that is known only by name.
func StandInServer(name string) string { return "https://" + name + ".invalid" }

// ClusterOf reads a cluster Secret, without its credentials. It returns false for any other object.
func ClusterOf(secret map[string]any) (Cluster, bool) {
	root := manifest.Field{Value: secret}
	labels := root.Get("metadata", "labels").TextMap()
	if root.Get("apiVersion").Text() != "v1" || root.Get("kind").Text() != "Secret" || labels[SecretTypeLabel] != "cluster" {
		return Cluster{}, false
	}
	annotations := root.Get("metadata", "annotations").TextMap()
	// It repeats the whole Secret.
	delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
	return Cluster{
		Name: secretText(root, "name"), Server: secretText(root, "server"), Project: secretText(root, "project"),
		Labels: labels, Annotations: annotations, HasSecret: true, IsRendered: true,
		Namespaces: config.SplitList(secretText(root, "namespaces")), HasClusterResources: secretText(root, "clusterResources") == "true",
	}, true
}

func secretText(secret manifest.Field, key string) string {
	if plain := secret.Get("stringData", key); plain.IsSet() {
		return plain.Text()
	}
	decoded, err := base64.StdEncoding.DecodeString(secret.Get("data", key).Text())
	if err != nil {
		return ""
	}
	return string(decoded)
}

// Installation is what is known of one Argo CD. Its zero value knows nothing.
type Installation struct {
	// Namespace is that of its own Applications.
	Namespace string
	// Version is the configured one, or else the one that the repository installs.
	Version config.ArgoCDVersion
	// Clusters are in the order in which they were met; of two with one name the last counts.
	Clusters []Cluster
	// HasHiddenClusters says that a controller makes cluster Secrets, or that one is encrypted.
	HasHiddenClusters bool
	// BuildOptions is kustomize.buildOptions.
	BuildOptions string
	// IgnoredDifferences holds for every app, and has the form of an Application's ignoreDifferences.
	IgnoredDifferences []manifest.Field
	// IgnoresAggregatedRoles says that the rules of an aggregated ClusterRole are not compared.
	IgnoresAggregatedRoles bool

	// Contents has what the walk saw of each source's files.
	Contents map[Revision]Content

	// settings and parameters are the data of argocd-cm and argocd-cmd-params-cm. They exist if the ConfigMap was seen.
	settings, parameters   manifest.Field
	exclusions, inclusions []kindFilter
	globalProjects         []globalProject
	// projects has the roots of the AppProjects by name, and strayProjects the namespaces of those that are not in Argo CD's.
	projects      map[string]manifest.Field
	strayProjects map[string]string
	// scopedRepositories has the URLs that repository Secrets add to each project.
	scopedRepositories map[string][]string
}

// Add takes what an object says about the installation. Set Namespace first.
// A Secret is parsed only if its text has [SecretTypeLabel], as mentionsSecretType says.
func (i *Installation) Add(o *manifest.Object, mentionsSecretType bool) {
	i.Version = cmp.Or(VersionInstalledBy(o), i.Version)
	switch kind := o.Kind().GroupKind(); {
	case kind == ProjectKind:
		i.addProject(o)
	case kind == schema.GroupKind{Group: Group, Kind: "ArgoCD"}:
		// The operator makes argocd-cm of it. It may not be this Argo CD's, so it only ever adds.
		i.BuildOptions = cmp.Or(i.BuildOptions, o.Get("spec", "kustomizeBuildOptions").Text())
	case !i.reads(o.LiveNamespace()):
	case kind == schema.GroupKind{Kind: "ConfigMap"} && o.Name() == SettingsName:
		i.addSettings(o.Get("data"))
	case kind == schema.GroupKind{Kind: "ConfigMap"} && o.Name() == ParametersName:
		i.parameters = manifest.Field{Value: o.Get("data").Value, Exists: true}
	case !mentionsSecretType:
	case kind == schema.GroupKind{Kind: "Secret"}:
		i.addSecret(o)
	case strings.Contains(kind.Kind, "Secret"):
		i.HasHiddenClusters = i.HasHiddenClusters || strings.Contains(manifest.Inline(o.Value()), SecretTypeLabel+`": "cluster"`)
	}
}

// IsNamedForArgoCD reports whether a namespace's name suggests that Argo CD runs there.
func IsNamedForArgoCD(namespace string) bool {
	return strings.Contains(namespace, "argo") || strings.Contains(namespace, "gitops")
}

// reads reports whether Argo CD may look for its own objects in a namespace. Where it runs is a guess, which a telling name makes firm.
func (i *Installation) reads(namespace string) bool {
	return namespace == i.Namespace || namespace == UsualNamespace || namespace == "" || !IsNamedForArgoCD(i.Namespace)
}

func (i *Installation) addSecret(o *manifest.Object) {
	cluster, isCluster := ClusterOf(o.Value())
	switch {
	case isCluster && (o.IsEncrypted() || cluster.Server == "" || manifest.MayBePlaceholder(cluster.Server)):
		i.HasHiddenClusters = true
	case isCluster:
		i.Clusters = append(i.Clusters, cluster)
	case o.Get("metadata", "labels", SecretTypeLabel).Text() == "repository":
		if i.scopedRepositories == nil {
			i.scopedRepositories = map[string][]string{}
		}
		project := secretText(o.Get(), "project")
		i.scopedRepositories[project] = append(i.scopedRepositories[project], secretText(o.Get(), "url"))
	}
}

// Find returns the cluster of a destination. One that is not known has only what the destination says of it.
func (i *Installation) Find(d Destination) (cluster Cluster, known bool) {
	if d.Server == "" && d.Name == LocalName {
		d.Server = LocalServer
	}
	for _, c := range slices.Backward(i.Clusters) {
		c.Server = strings.TrimRight(c.Server, "/")
		if c.Server == d.Server || (d.Server == "" && c.Name == d.Name) {
			return c, true
		}
	}
	if d.Server == LocalServer {
		return Cluster{Name: LocalName, Server: LocalServer}, true
	}
	return Cluster{Name: d.Name, Server: cmp.Or(d.Server, StandInServer(d.Name))}, false
}

// ServersNamed returns the addresses of the cluster Secrets that have a name.
func (i *Installation) ServersNamed(name string) (servers []string) {
	for _, c := range i.Clusters {
		if server := strings.TrimRight(c.Server, "/"); c.IsRendered && c.Name == name && !slices.Contains(servers, server) {
			servers = append(servers, server)
		}
	}
	return servers
}

// KnowsItsClusters reports whether clusters are declared, so that one that is not among them is an error.
func (i *Installation) KnowsItsClusters(d Destination) bool {
	isRemote := func(c Cluster) bool { return c.Server != LocalServer }
	mayBeIt := func(c Cluster) bool { return d.Server != "" && c.Server == StandInServer(c.Name) }
	return !i.HasHiddenClusters && slices.ContainsFunc(i.Clusters, isRemote) && !slices.ContainsFunc(i.Clusters, mayBeIt)
}

// InstanceName is what Argo CD calls an Application: its name, after its namespace if that is not Argo CD's own.
func (i *Installation) InstanceName(a Application) string {
	if namespace := a.Namespace(); namespace != "" && namespace != i.Namespace && namespace != UsualNamespace {
		return namespace + "_" + a.Name()
	}
	return a.Name()
}
