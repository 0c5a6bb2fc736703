// Package initialize sets a repository up for plan. [Survey] finds what is there, [Found.Config] words the config,
// and [Write] adds that and a CI job to the checkout.
package initialize

import (
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/recipe"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Found is what a repository shows of how it is deployed.
type Found struct {
	Environments []Environment
	// Mirrors are other URLs of the repository.
	Mirrors []string
	// Version is that of the Argo CD that the repository installs, if it does.
	Version config.ArgoCDVersion
	// Plugins are those that apps name, apart from preadmit.
	Plugins []Plugin
	// BuildOptions are the flags for kustomize that a file states, and that no app renders.
	BuildOptions string
	// Previews are the ApplicationSets that make an app for each pull request.
	Previews []string
	UsesFlux bool
}

// Environment is one Argo CD. Its name is "" if it is the only one.
type Environment struct {
	Name string
	// Roots and Values are paths from the top.
	Roots, Values, Clusters []string
	Apps                    int
	// Unrendered has the cause for each app or ApplicationSet that cannot be judged.
	Unrendered map[string]string
	// Selectors has the labels of the clusters that ApplicationSets select, and that are not declared.
	Selectors []map[string]string
}

// Plugin is one of the repository's own.
type Plugin struct {
	Name string
	// IsUnderstood says that plan can tell from its definition what it does.
	IsUnderstood bool
	// Usual, if set, is the config's entry for it, which follows from a name that its makers' manual gives.
	Usual string
}

// maxSurveys bounds the search for mirrors, each of which may lead to apps that name another.
const maxSurveys = 4

// Survey follows the repository's Applications. open returns the store in which some more URLs mean the checkout.
func Survey(ctx context.Context, options argocd.Options, open func(mirrors []string) (*fetch.Store, error)) (found Found, err error) {
	var environments []argocd.Environment
	for known := -1; known < len(found.Mirrors) && known < maxSurveys; {
		known = len(found.Mirrors)
		if options.Store, err = open(found.Mirrors); err != nil {
			return found, err
		}
		if environments, err = found.search(ctx, options); err != nil {
			return found, err
		}
	}
	top := options.Store.Root()
	found.UsesFlux = argocd.UsesFlux(ctx, top)
	definitions := recipe.Find(ctx, top)
	found.BuildOptions = statedBuildOptions(ctx, top)
	options.Common.Defaults.Repository.BuildOptions = found.BuildOptions
	for _, env := range environments {
		deployment, err := found.follow(ctx, options, env, definitions)
		if err != nil {
			return found, err
		}
		found.add(ctx, env, deployment, top)
	}
	render.StopWorkers()
	if len(found.Environments) == 0 {
		return found, argocd.NothingFound(ctx, top)
	}
	return found, nil
}

// search adds the mirrors that it meets.
func (f *Found) search(ctx context.Context, options argocd.Options) ([]argocd.Environment, error) {
	environments, _, err := argocd.Search(ctx, options, config.Environment{Roots: []string{paths.Display(options.Store.Root())}}, true)
	for i := 0; err == nil && i < len(environments); i++ {
		var probed *argocd.Deployment
		if probed, err = argocd.Probe(ctx, options, environments[i]); err == nil {
			f.addMirrors(probed.Mirrors(options.Store))
		}
	}
	return environments, err
}

// addMirrors leaves out their logins, which do not tell one repository from another.
func (f *Found) addMirrors(repoURLs []string) {
	login := regexp.MustCompile(`://[^/]*@`)
	for _, repoURL := range repoURLs {
		f.Mirrors = sortedOnce(append(f.Mirrors, login.ReplaceAllString(repoURL, "://")))
	}
}

func sortedOnce(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// follow goes again if the apps name a plugin whose usual meaning is known.
func (f *Found) follow(
	ctx context.Context, options argocd.Options, env argocd.Environment, definitions []recipe.Definition,
) (*argocd.Deployment, error) {
	stated := map[string]config.Plugin{}
	maps.Copy(stated, options.Common.Defaults.Repository.Plugins)
	options.Common.Defaults.Repository.Plugins = stated
	for {
		deployment, err := argocd.Follow(ctx, options, env)
		if err != nil {
			return nil, err
		}
		before := len(stated)
		for _, name := range deployment.Plugins() {
			plugin, usual := describePlugin(name, definitions)
			if !slices.Contains(f.Plugins, plugin) {
				f.Plugins = append(f.Plugins, plugin)
			}
			if _, isStated := stated[name]; !isStated && plugin.Usual != "" {
				stated[name] = usual
			}
		}
		if len(stated) == before {
			return deployment, nil
		}
	}
}

func describePlugin(name string, definitions []recipe.Definition) (Plugin, config.Plugin) {
	plugin := Plugin{Name: name}
	for _, d := range definitions {
		if d.Serves(name) {
			_, plugin.IsUnderstood = d.Recipe(recipe.SampleVariables)
			return plugin, config.Plugin{}
		}
	}
	switch {
	case strings.HasPrefix(name, "argocd-vault-plugin"):
		plugin.Usual = "{as: auto, placeholders: true}"
		return plugin, config.Plugin{Placeholders: config.On}
	case name == "kustomize-build-with-helm":
		plugin.Usual = "{as: kustomize, enableHelm: true}"
		return plugin, config.Plugin{As: "kustomize", EnableHelm: config.On}
	}
	return plugin, config.Plugin{}
}

// statedBuildOptions finds them in an argocd-cm or in a chart's values, which may be applied by other means than an app.
func statedBuildOptions(ctx context.Context, top string) string {
	stated := regexp.MustCompile(`(?m)^\s*kustomize\.buildOptions"?: *(?:[>|]-?\s+)?["']?(--[\w =-]+)`)
	files, _ := fetch.ListFiles(ctx, top) // What cannot be listed states nothing.
	for _, name := range files {
		if paths.HasManifestExtension(name) {
			file, _ := paths.ReadRegular(filepath.Join(top, name), manifest.DefaultMaxSize)
			if match := stated.FindSubmatch(file.Data); match != nil {
				return strings.TrimSpace(string(match[1]))
			}
		}
	}
	return ""
}

func (f *Found) add(ctx context.Context, from argocd.Environment, deployment *argocd.Deployment, top string) {
	hasBrokenRoot := slices.ContainsFunc(deployment.Roots, func(root *argocd.App) bool { return root.Failures(ctx) != nil })
	if len(deployment.Apps)+len(deployment.Sets) == 0 && !hasBrokenRoot {
		return
	}
	env := Environment{Name: from.Name, Apps: len(deployment.Apps), Unrendered: map[string]string{}}
	for _, root := range from.RootSources {
		env.Roots = append(env.Roots, paths.FromTop(top, root.Path))
		if root.ValueFile != "" {
			env.Values = append(env.Values, paths.FromTop(top, root.ValueFile))
		}
	}
	for _, a := range slices.Concat(deployment.Roots, deployment.Apps) {
		if failures := a.Failures(ctx); len(failures) > 0 {
			env.Unrendered[a.Name] = failures[0].Message
		}
		env.Clusters = append(env.Clusters, argocd.ClusterName(a.Cluster))
	}
	env.Clusters = sortedOnce(env.Clusters)
	for _, set := range deployment.Sets {
		env.addSet(set)
		if len(set.Gaps) > 0 && len(set.Generators("pullRequest")) > 0 {
			f.Previews = sortedOnce(append(f.Previews, set.Name))
		}
	}
	f.Environments = append(f.Environments, env)
	argoCD := deployment.ArgoCDs[argoapi.LocalServer]
	if argoCD.Version != (config.ArgoCDVersion{}) {
		f.Version = argoCD.Version
	}
	if argoCD.BuildOptions != "" {
		f.BuildOptions = ""
	}
}

func (e *Environment) addSet(set argocd.Set) {
	switch {
	case set.Failure != nil:
		e.Unrendered[set.Name] = set.Failure.Message
	case len(set.Gaps) > 0:
		e.Unrendered[set.Name] = set.Gaps[0].Reason
	}
	if !set.MissesClusters {
		return
	}
	for _, clusters := range set.Generators("clusters") {
		labels := clusters.Get("selector", "matchLabels").TextMap()
		if !slices.ContainsFunc(e.Selectors, func(other map[string]string) bool { return maps.Equal(other, labels) }) {
			e.Selectors = append(e.Selectors, labels)
		}
	}
}
