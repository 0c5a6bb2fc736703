package argocd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
)

// knowledge is what the apps of one round say about how apps are rendered.
type knowledge struct {
	argoCDs map[string]*argoapi.Installation
	// apis has what CRDs add to each cluster, by its address.
	apis   map[string][]string
	digest string
}

func (k knowledge) argoCD(server string) *argoapi.Installation {
	return cmp.Or(k.argoCDs[server], &argoapi.Installation{})
}

func (w *walk) learn(found *Deployment) knowledge {
	k := knowledge{argoCDs: map[string]*argoapi.Installation{argoapi.LocalServer: {}}, apis: map[string][]string{}}
	for _, a := range slices.Concat(found.Roots, found.Apps) {
		server := a.Cluster.Server
		if k.argoCDs[server] == nil {
			k.argoCDs[server] = &argoapi.Installation{}
		}
		k.argoCDs[server].Namespace = w.namespaces[server]
		for _, stream := range a.streams {
			mentionsSecretType := stream.Mentions(argoapi.SecretTypeLabel)
			for _, o := range stream.Objects() {
				k.argoCDs[server].Add(o, mentionsSecretType)
			}
		}
		k.apis[server] = append(k.apis[server], a.apis...)
	}
	w.addConfiguredClusters(k.argoCDs[argoapi.LocalServer])
	var digest strings.Builder
	for _, server := range slices.Sorted(maps.Keys(k.argoCDs)) {
		argoCD := k.argoCDs[server]
		argoCD.Contents = w.trees.byRevision
		home, _ := k.argoCDs[argoapi.LocalServer].Find(argoapi.Destination{Server: server})
		argoCD.Version = cmp.Or(w.settingsFor(home).Settings().Repository.ArgoCDVersion, argoCD.Version)
		slices.Sort(k.apis[server])
		k.apis[server] = slices.Compact(k.apis[server])
		if argoCD.HasNewGlobbing() {
			fmt.Fprintln(&digest, server, "has the new globbing")
		}
		if showsSettings(argoCD) {
			fmt.Fprintln(&digest, server, "has its settings")
		}
		if len(k.apis[server])+len(argoCD.Clusters)+len(argoCD.BuildOptions)+int(argoCD.Version.Major) > 0 {
			fmt.Fprintln(&digest, server, argoCD.Clusters, argoCD.BuildOptions, argoCD.Version, k.apis[server])
		}
	}
	fmt.Fprintln(&digest, len(w.redefined))
	k.digest = digest.String()
	return k
}

// addConfiguredClusters completes a rendered cluster of the same name, or adds one.
func (w *walk) addConfiguredClusters(argoCD *argoapi.Installation) {
	for _, stated := range w.env.Clusters {
		rendered, isKnown := argoCD.Find(argoapi.Destination{Name: stated.Name})
		cluster := rendered
		cluster.Server = cmp.Or(strings.TrimRight(stated.Server, "/"), rendered.Server)
		cluster.Labels, cluster.Annotations = union(rendered.Labels, stated.Labels), union(rendered.Annotations, stated.Annotations)
		cluster.HasSecret = rendered.HasSecret || !isKnown || len(stated.Labels)+len(stated.Annotations) > 0
		argoCD.Clusters = append(argoCD.Clusters, cluster)
	}
}

func union(below, above map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, below)
	maps.Copy(all, above)
	return all
}

// configOf returns the config's entry for a cluster, or an empty one.
func (w *walk) configOf(cluster argoapi.Cluster) config.Cluster {
	for _, stated := range w.env.Clusters {
		if stated.Name == cluster.Name || (stated.Name == argoapi.LocalName && stated.Server == "" && cluster.Server == argoapi.LocalServer) {
			return stated
		}
	}
	return config.Cluster{}
}

// settingsFor returns a source that has only the settings for a destination.
func (w *walk) settingsFor(cluster argoapi.Cluster) *input.Source {
	defaults := w.Common.Defaults.Merge(w.env.Settings).Merge(w.configOf(cluster).Settings)
	return &input.Source{Defaults: defaults, Overrides: w.Common.Overrides, MayBypassPreadmit: true}
}

// allBuildOptions allows all that preadmit can, which is nothing outside the repository.
const allBuildOptions = "--enable-helm --load-restrictor LoadRestrictionsNone"

// assumedBuildOptions are for an Argo CD whose settings Git does not show. Whoever writes helmCharts has most likely turned them on.
const assumedBuildOptions = "--enable-helm=true"

// buildOptions prefers a rendered argocd-cm. A probe allows all, since it may not have met that.
func (w *walk) buildOptions(home argoapi.Cluster) string {
	if w.isProbe {
		return allBuildOptions
	}
	argoCD := w.learned.argoCD(home.Server)
	stated := cmp.Or(argoCD.BuildOptions, w.settingsFor(home).Settings().Repository.BuildOptions)
	if stated == "" && !showsSettings(argoCD) {
		return assumedBuildOptions
	}
	return stated
}

func showsSettings(argoCD *argoapi.Installation) bool {
	return argoCD.Setting("kustomize.buildOptions").IsKnown
}

// capabilities returns what charts are told of a cluster, apart from the CRDs that apps install.
func (w *walk) capabilities(cluster argoapi.Cluster) (kubeVersion string, apis []string, err error) {
	destination, err := w.Clusters.Open(w.settingsFor(cluster).Settings())
	if err != nil {
		return "", nil, err
	}
	apis, _ = w.apis.Get(destination, func() ([]string, error) {
		if served := destination.APIVersions(); served != nil {
			return served, nil
		}
		return destination.Server.APIVersions(), nil
	})
	apis = slices.Concat(apis, w.configOf(cluster).APIVersions, w.Common.Options.APIVersions)
	if cluster.Server == argoapi.LocalServer {
		const own = argoapi.APIVersion
		apis = append(apis, own, own+"/Application", own+"/ApplicationSet", own+"/AppProject")
	}
	return cmp.Or(destination.KubeVersion, apiserver.OldestVersion+".0"), apis, nil
}
