package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/scan"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/plugin"
)

// pluginName is that of plugin.yaml, to which Argo CD appends a version if it has one.
const pluginName = "preadmit"

// Source is one source of an Application, or a root, ready to be rendered.
type Source struct {
	app.App
	// Field is its place in the Application.
	Field manifest.Path
	// IsLocal says that its files are the user's own. Otherwise Label stands for the top of its repository or chart.
	IsLocal bool
	Label   string
	// IsPlugin says that Argo CD would have preadmit render it.
	IsPlugin bool
	// Doubt, if set, says why Argo CD may fail on it although it renders.
	Doubt string

	top    string
	traits render.Traits
	// hasOwnAPIs says that the cluster's are not passed on.
	hasOwnAPIs bool
	// needsObjects says that an empty render is an error.
	needsObjects bool
	// files are the names of what was rendered.
	files   []string
	locator *app.Locator
}

// prepare fetches and resolves the sources of an app. The content has only Sources or Failures.
func (w *walk) prepare(ctx context.Context, a *App, kubeVersion string) *Content {
	if problems := validation.IsDNS1123Subdomain(a.Application.Name()); len(problems) > 0 {
		return failed(failureAt(manifest.Keys("metadata", "name"), "%q is not a valid name: it takes lower-case letters, digits, - and .", a.Application.Name()))
	}
	settings := w.settingsFor(a.Cluster)
	// Argo CD checks a destination only against the project, so it may be no namespace at all, such as "*".
	_ = settings.Overrides.Set("namespace", a.Application.Destination().Namespace)
	build := render.Build{
		AppName: w.instanceName(a.Definition), Namespace: settings.Settings().Namespace, Project: a.Application.Project(),
		KubeVersion: kubeVersion, KustomizeBuildOptions: w.buildOptions(a.Home),
		Refs: map[string]render.Root{}, Downloads: w.Store, MaxSize: settings.Settings().SizeLimit(),
	}
	var all []stated
	refs := map[string]stated{}
	for _, field := range a.Application.Sources() {
		s, failure := w.fetch(ctx, field)
		if failure != nil && !errors.Is(failure.Err, errNotProbed) {
			return failed(*failure)
		}
		if s.Ref != "" {
			if failure := addRef(refs, s); failure != nil {
				return failed(*failure)
			}
		}
		if failure == nil && s.Ref != "" {
			build.Refs[s.Ref] = render.Root(s.tree.Dir)
		}
		if failure == nil && (s.Path != "" || s.Chart != "") {
			all = append(all, s)
		}
	}
	for _, s := range all {
		if failure := checkRefsOf(s, refs); failure != nil {
			return failed(*failure)
		}
	}
	content := &Content{}
	for _, s := range all {
		resolved, err := w.resolve(ctx, s, *settings, build)
		if err != nil {
			return failed(Failure{Err: blame(err, false), Source: resolved, Field: s.field.Path})
		}
		content.Sources = append(content.Sources, resolved)
	}
	return content
}

func failed(failure Failure) *Content { return &Content{Failures: []Failure{failure}} }

// resolve returns the source even with an error, so that the error can be placed.
func (w *walk) resolve(ctx context.Context, from stated, settings app.App, build render.Build) (*Source, error) {
	s := &Source{App: settings, Field: from.field.Path, Doubt: from.doubt, IsLocal: from.tree.IsWorkingTree, top: from.tree.Dir, Label: cmp.Or(from.Chart, fetch.Redact(from.RepoURL))}
	dir := from.tree.Dir
	if from.Chart == "" {
		if dir = filepath.Join(dir, from.Path); !filepath.IsLocal(from.Path) {
			return s, &manifest.InputError{Reason: fmt.Sprintf("the path %q leads outside the repository", from.Path)}
		}
	}
	if s.Path = dir; s.IsLocal {
		s.Path = paths.Display(dir)
	}
	readsAllBelow := from.Directory != nil && from.Directory.Recurse && from.Directory.Include+from.Directory.Exclude == ""
	if err := w.Store.CheckSubmodules(dir, readsAllBelow); err != nil {
		return s, err
	}
	build.Root, build.Revision = render.Root(from.tree.Dir), from.tree.Revision
	merged, options, err := from.Resolve(s.Path, build)
	if s.Options = options; err != nil {
		return s, err
	}
	if options.Kind == render.Plugin {
		err = s.becomePlugin(merged, build, dir)
	} else if s.IsLocal && !w.IgnoreOwnConfig && dir != filepath.Join(w.Store.Root(), w.Home) {
		err = s.AddConfigOf(s.Path)
	}
	if s.Kind = s.Options.Kind; s.Kind == "" && err == nil {
		s.Kind, err = render.Detect(s.Path)
	}
	if err == nil {
		w.inspect(ctx, s)
	}
	return s, err
}

// becomePlugin gives the source the options and settings that the sidecar would work out.
func (s *Source) becomePlugin(merged render.Source, build render.Build, dir string) error {
	if name := merged.Plugin.Name; name != pluginName && !strings.HasPrefix(name, pluginName+"-") {
		what := fmt.Sprintf("the plugin %q", name)
		if name == "" {
			what = "a plugin that Argo CD chooses"
		}
		return &manifest.InputError{Reason: "it needs " + what + ", and preadmit runs no plugin but itself; skipApps accepts that"}
	}
	variables, err := merged.PluginEnvironment(build)
	if err != nil {
		return err
	}
	// The cluster's version is among the settings already, or else is not known.
	delete(variables, "KUBE_VERSION")
	request, err := plugin.ReadRequest(func(name string) string { return variables[name] }, dir)
	if err != nil {
		return blame(err, true)
	}
	request.Render.Root, request.Render.Downloads, request.Render.KubeVersion = build.Root, build.Downloads, build.KubeVersion
	sidecar, err := app.OfPlugin(s.Path, request, s.Defaults)
	s.Options, s.Defaults, s.Overrides = sidecar.Options, sidecar.Defaults, sidecar.Overrides.Merge(s.Overrides)
	s.IsPlugin, s.hasOwnAPIs, s.needsObjects = true, len(s.Options.APIVersions) > 0, !request.AllowEmpty
	return blame(err, true)
}

// inspect reads what is needed before a render: what a chart may depend on, and what a kustomization is made of.
func (w *walk) inspect(ctx context.Context, s *Source) {
	s.Options.Cache, s.Options.Twice, s.Host.Plan = w.Cache, !w.isProbe, &rule.Plan{Role: rule.Deployed}
	s.IsCompared = w.Common.IsCompared
	switch {
	case s.Kind == render.Kustomization:
		built := scan.Kustomization(ctx, s.Path, s.Options.Root, s.Settings().SizeLimit())
		s.Parts, s.Affixes = built.Parts, built.Affixes
		// Argo CD's own app may need the very option that it sets.
		s.Options.Kustomize.EnableHelm = s.Options.Kustomize.EnableHelm || anyText(s.App, enablesHelm().Match)
		if s.RenderOptions().Kustomize.EnableHelm && partsMention(s.App, "helmCharts", "HelmChartInflationGenerator") {
			s.traits = render.UnknownTraits()
		}
	case s.Kind == render.Chart && !w.isProbe:
		// The render says what is wrong with a chart that cannot be read.
		s.traits, _ = render.Inspect(ctx, s.Path, s.RenderOptions())
	}
}

var enablesHelm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`kustomize\.?[bB]uildOptions"?:[^\n]*\n?[^\n]*--enable-helm`)
})

func isOfEnvironment(err error) bool {
	_, isUnreachable := errors.AsType[*fetch.UnreachableError](err)
	return isUnreachable || errors.Is(err, fetch.ErrOffline)
}

// blame makes an error one of the input if it is known to be, or if a source has answered that it has no such thing.
func blame(err error, isOfInput bool) error {
	_, isBlamed := errors.AsType[*manifest.InputError](err)
	_, isMissing := errors.AsType[*fetch.NotFoundError](err)
	_, isRefused := errors.AsType[*fetch.RefusedError](err)
	if err != nil && !isBlamed && (isOfInput || isMissing || isRefused) {
		return &manifest.InputError{Reason: err.Error()}
	}
	return err
}
