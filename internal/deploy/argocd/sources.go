package argocd

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/render/argosource"
	"github.com/preadmit/preadmit/internal/input/scan"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// Source is one source of an Application, or a root, ready to be rendered.
type Source struct {
	input.Source
	// Field is its place in the Application.
	Field manifest.Path
	// IsLocal says that its files are the user's own. Otherwise Label stands for the top of its repository or chart.
	IsLocal bool
	Label   string
	// Doubt, if set, says why Argo CD may fail on it although it renders.
	Doubt string
	// AssumesHelm says that it needs --enable-helm, and that Git does not show whether Argo CD has that.
	AssumesHelm bool

	top string
	// usesHelm says that its render may depend on the cluster's APIs, and mayDeclare that it may add to those, or hold Argo CD's objects.
	usesHelm, mayDeclare bool
	// hasOwnAPIs says that the cluster's are not passed on.
	hasOwnAPIs bool
	// statesNoType says that Argo CD is free to choose a plugin for it.
	statesNoType bool
	// needsObjects says that an empty render is an error.
	needsObjects bool
	locator      *input.Locator
}

// prepare fetches and resolves the sources of an app. The content has only Sources or failures.
func (w *walk) prepare(ctx context.Context, a *App, kubeVersion string) *content {
	if name := a.Application.Name(); len(validation.IsDNS1123Subdomain(name)) > 0 {
		return failed(failureAt(manifest.Keys("metadata", "name"), "%q is not a valid name: it takes lower-case letters, digits, - and .", name))
	}
	rendered, refs, f := w.fetchAll(ctx, a)
	if f != nil {
		return failed(f)
	}
	common := w.settingsFor(a.Cluster)
	common.IsOfApplication = true
	common.Defaults.Repository.ArgoCDVersion = w.learned.argoCD(a.Home.Server).Version
	// Argo CD checks a destination only against the project, so it may be no namespace at all, such as "*".
	_ = common.Overrides.Set("namespace", a.Application.Destination().Namespace)
	build := argosource.Build{
		AppName: w.instanceName(a.Definition), Namespace: common.Settings().Namespace, Project: a.Application.Project(),
		KubeVersion: kubeVersion, KustomizeBuildOptions: w.buildOptions(a.Home),
		Refs: refs, Downloads: w.Store, MaxSize: common.Settings().SizeLimit(),
	}
	prepared := &content{}
	for _, from := range rendered {
		s := &Source{
			Source: *common, Field: from.field.Path, Doubt: from.doubt,
			IsLocal: from.tree.IsWorkingTree, top: from.tree.Dir, Label: cmp.Or(from.Chart, redact.Address(from.RepoURL)),
		}
		if err := w.resolve(ctx, s, from, build); err != nil {
			return failed(&failure{blameIfMissing(err), s, s.Field})
		}
		prepared.Sources = append(prepared.Sources, s)
	}
	return prepared
}

// resolve works out a source's path, options and kind.
func (w *walk) resolve(ctx context.Context, s *Source, from stated, build argosource.Build) error {
	dir := from.tree.Dir
	if from.Chart == "" {
		if !filepath.IsLocal(from.Path) {
			return &manifest.InputError{Reason: fmt.Sprintf("the path %q leads outside the repository", from.Path)}
		}
		dir = filepath.Join(dir, from.Path)
	}
	s.Path = dir
	if s.IsLocal {
		s.Path = paths.Display(dir)
	}
	readsAllBelow := from.Directory != nil && from.Directory.Recurse && from.Directory.Include+from.Directory.Exclude == ""
	if err := w.Store.CheckSubmodules(dir, readsAllBelow); err != nil {
		return err
	}
	build.Root, build.Revision = paths.Root(from.tree.Dir), from.tree.Revision
	merged, options, err := render.Resolve(from.Source, s.Path, build)
	usesPlugin := options.Kind == render.Plugin
	if err == nil && usesPlugin && !isOwnPlugin(merged.Plugin.Name) {
		options, err = w.resolveAsRecipe(ctx, s, merged, build)
	}
	s.Options = options
	if err != nil {
		return err
	}
	s.statesNoType = merged.Helm == nil && merged.Kustomize == nil && merged.Directory == nil && !usesPlugin
	if options.Kind == render.Plugin && isOwnPlugin(merged.Plugin.Name) {
		err = s.becomePlugin(merged, build, dir)
	} else if s.IsLocal && w.readsConfigOf(dir) {
		err = s.AddConfigOf(s.Path)
	}
	s.Kind = s.Options.Kind
	if s.Kind == "" && err == nil {
		s.Kind, err = render.Detect(s.Path)
	}
	// Argo CD walks the folder, and a walk does not follow a symlink that it starts at.
	if err == nil && s.Kind == render.Directory && !usesPlugin && isSymlink(dir) {
		return &manifest.InputError{Reason: fmt.Sprintf("the path %q is a symlink, in which Argo CD finds no plain manifest", from.Path)}
	}
	if err == nil {
		w.inspect(ctx, s)
	}
	s.AssumesHelm = s.Kind == render.Kustomization && s.usesHelm && !usesPlugin && build.KustomizeBuildOptions == assumedBuildOptions
	return err
}

func isSymlink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == fs.ModeSymlink
}

// readsConfigOf is false for the folder whose config is among the settings already.
func (w *walk) readsConfigOf(dir string) bool {
	return !w.IgnoreOwnConfig && dir != filepath.Join(w.Store.Root(), w.Home)
}

// inspect reads what is needed before a render: what a chart may depend on, and what a kustomization is made of.
func (w *walk) inspect(ctx context.Context, s *Source) {
	s.Options.Cache, s.Options.HelmSetup = w.Common.Options.Cache, w.Common.Options.HelmSetup
	switch {
	case s.Kind == render.Kustomization:
		built := scan.Kustomization(ctx, s.Path, s.Options.Root, s.Settings().SizeLimit())
		s.Parts, s.Affixes = built.Parts, built.Affixes
		// Argo CD's own app may need the very option that it sets.
		s.Options.Kustomize.EnableHelm = s.Options.Kustomize.EnableHelm || anyText(s.Source, enablesHelm().Match)
		if s.RenderOptions().Kustomize.EnableHelm && partsMention(s.Source, "helmCharts", "HelmChartInflationGenerator") {
			s.usesHelm, s.mayDeclare = true, true
		}
	case s.Kind == render.Chart && !w.isProbe:
		s.usesHelm, s.mayDeclare = true, render.MayDeclare(ctx, s.Path, s.RenderOptions())
	}
}

var enablesHelm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`kustomize\.?[bB]uildOptions"?:[^\n]*\n?[^\n]*--enable-helm`)
})
