package argocd

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"sync"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd/recipe"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/render/argosource"
	"github.com/preadmit/preadmit/internal/manifest"
)

// resolveAsRecipe is [render.Resolve] for a source that names one of the repository's own plugins.
func (w *walk) resolveAsRecipe(ctx context.Context, s *Source, source argosource.Source, build argosource.Build) (render.Options, error) {
	variables, err := source.PluginEnvironment(build)
	if err != nil {
		return render.Options{}, err
	}
	r, err := w.recipeOf(ctx, s.Settings().Repository.Plugins, source.Plugin.Name, variables)
	if err != nil {
		return render.Options{}, err
	}
	if r.Placeholders {
		s.Defaults.Placeholders = config.On
	}
	detected, err := render.Detect(s.Path)
	if err != nil {
		return render.Options{}, err
	}
	build.KustomizeBuildOptions = r.BuildOptions
	_, options, err := render.Resolve(r.Source(source, detected), s.Path, build)
	return options, err
}

// recipeOf prefers the config to the plugin's definition. Several definitions of one name must agree.
func (w *walk) recipeOf(
	ctx context.Context, stated map[string]config.Plugin, name string, variables argosource.Variables,
) (recipe.Recipe, error) {
	refuse := func(reason string) (recipe.Recipe, error) {
		what := fmt.Sprintf("the plugin %q", name)
		if name == "" {
			what = "a plugin that Argo CD chooses"
		}
		return recipe.Recipe{}, &manifest.InputError{
			Reason: "it needs " + what + ", " + reason + "; say what it does under plugins in .preadmit.yaml, or name the app in skipApps",
		}
	}
	if plugin, isStated := stated[cmp.Or(name, config.AnyPlugin)]; isStated {
		if r, isUnderstood := recipe.FromConfig(plugin, variables); isUnderstood {
			return r, nil
		}
		return recipe.Recipe{}, &manifest.InputError{Reason: "its plugin's HELM_ARGS has an argument that preadmit does not know"}
	}
	definitions, _ := w.plugins.Get(w.Store.Root(), func() ([]recipe.Definition, error) { return recipe.Find(ctx, w.Store.Root()), nil })
	var recipes []recipe.Recipe
	for _, d := range definitions {
		if !d.Serves(name) {
			continue
		}
		r, isUnderstood := d.Recipe(variables)
		if !isUnderstood {
			return refuse("which does more than run kustomize or Helm, and preadmit runs no program")
		}
		recipes = append(recipes, r)
	}
	switch {
	case len(recipes) == 0:
		return refuse("which the repository does not define")
	case slices.ContainsFunc(recipes, func(other recipe.Recipe) bool { return !reflect.DeepEqual(other, recipes[0]) }):
		return refuse("for which the repository has different definitions")
	}
	return recipes[0], nil
}

// Plugins returns the names of the plugins that apps ask for besides preadmit. "" stands for one that Argo CD chooses.
func (d *Deployment) Plugins() (names []string) {
	for _, a := range d.Apps {
		for _, source := range a.Application.Sources() {
			if name := source.Get("plugin", "name").Text(); source.Get("plugin").Map() != nil && !isOwnPlugin(name) {
				names = append(names, name)
			}
		}
	}
	return withoutRepeats(names)
}

var vaultPlaceholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<path:[^#\n>]+#[^\n>]+>`)
})

// hasVaultPlaceholders knows the two forms of argocd-vault-plugin, which Argo CD chooses by itself for an app that states no type.
func hasVaultPlaceholders(file manifest.Source) bool {
	text, err := file.Text()
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	return err == nil && (has("avp.kubernetes.io/path") || (has("<path:") && vaultPlaceholder().Match(text)))
}
