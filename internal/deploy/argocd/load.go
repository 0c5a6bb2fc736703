package argocd

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/scan"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// load renders an Application, unless an earlier round has done so with the same inputs.
func (w *walk) load(ctx context.Context, a *App, patience patience) *content {
	_, isKnown := w.learned.argoCD(a.Home.Server).Find(a.Application.Destination())
	switch {
	case a.IsSkipped, !isKnown && patience == waitForClusters:
		return &content{}
	case a.depth > MaxDepth:
		return failed(failureAt(nil, "Applications nest more than %d deep", MaxDepth))
	}
	kubeVersion, apis, err := w.capabilities(a.Cluster)
	if err != nil {
		return failed(&failure{err: err})
	}
	key := keyOf(a.Name, a.spec, a.Cluster.Server, w.configOf(a.Cluster).Name, w.learned.argoCD(a.Home.Server).Version.String())
	prepared, _ := w.sources.Get(key+w.buildOptions(a.Home), func() (*content, error) { return w.prepare(ctx, a, kubeVersion), nil })
	if prepared.failures != nil {
		return prepared
	}
	apis = slices.Concat(apis, w.learned.apis[a.Cluster.Server])
	for _, s := range prepared.Sources {
		if patience != waitForNothing && s.usesHelm && !s.mayDeclare {
			return &content{}
		}
		key = keyOf(key, fmt.Sprint(s.Options.Kustomize.EnableHelm, s.Options.Kustomize.LoadRestrictor))
	}
	withAPIs := key
	if slices.ContainsFunc(prepared.Sources, func(s *Source) bool { return s.usesHelm }) {
		withAPIs = keyOf(key, strings.Join(apis, " "))
	}
	rendered, _ := w.contents.Get(withAPIs, func() (*content, error) {
		return w.render(ctx, key, deploy.App{Name: a.Name, Role: deploy.Managed}, prepared.Sources, apis), nil
	})
	return rendered
}

func keyOf(parts ...string) string {
	digest := cache.DigestOf(parts...)
	return string(digest[:])
}

// loadRoot renders a root, which is taken to be applied by hand in Argo CD's namespace, with any flags that it needs.
func (w *walk) loadRoot(ctx context.Context, root input.Source, local argoapi.Cluster) *content {
	rendered, _ := w.contents.Get(keyOf(root.Name()), func() (*content, error) {
		s := &Source{Source: root, IsLocal: true}
		apis, err := w.prepareRoot(ctx, s, local)
		if err != nil {
			return failed(&failure{err: err, source: s}), nil //nolint:nilerr // One root's failure hides no other.
		}
		return w.render(ctx, root.Name(), deploy.App{Role: deploy.Root}, []*Source{s}, apis), nil
	})
	return rendered
}

func (w *walk) prepareRoot(ctx context.Context, s *Source, local argoapi.Cluster) (apis []string, err error) {
	common := w.settingsFor(local)
	s.Defaults = config.Config{Namespace: argoapi.UsualNamespace}.Merge(common.Defaults)
	s.Overrides, s.MayBypassPreadmit = common.Overrides, true
	s.Options = w.Common.Options
	s.Options.Downloads = w.Store
	dir, err := paths.Real(s.Dir())
	// The search met it in the checkout, or else the user named it.
	if err == nil && paths.Within(w.Store.Root(), dir) {
		s.Options.Root = paths.Root(w.Store.Root())
	}
	s.Options.KubeVersion, apis, err = w.capabilities(local)
	if err == nil && s.Kind == render.Kustomization {
		built := scan.Kustomization(ctx, s.Path, s.Options.Root, s.Settings().SizeLimit())
		s.Parts, s.Affixes = built.Parts, built.Affixes
		err = s.Options.SetBuildOptions(allBuildOptions)
	}
	if err == nil && w.readsConfigOf(dir) {
		err = s.AddConfigOf(s.Dir())
	}
	return apis, err
}

// render joins the sources into one app, since Argo CD applies their objects together. key tells the app from all others.
func (w *walk) render(ctx context.Context, key string, app deploy.App, prepared []*Source, apis []string) *content {
	c := &content{Rendered: app, sourceOf: map[string]*Source{}}
	c.Rendered.Unstable = manifest.Unstable{}
	for _, shared := range prepared {
		s := new(*shared)
		c.Sources = append(c.Sources, s)
		leadsNowhere := w.isProbe && app.Role == deploy.Managed && s.Kind != render.Directory && !mayHoldApps(s.Source)
		if leadsNowhere {
			continue
		}
		if !s.hasOwnAPIs {
			s.Options.APIVersions = slices.Concat(s.Options.APIVersions, apis)
		}
		c.read(ctx, s)
	}
	texts := [][]byte{[]byte(key)}
	for _, source := range c.Rendered.Sources {
		texts = append(texts, source.Data)
	}
	// Few charts render differently once more APIs are known. The others are neither parsed nor counted again.
	first, _ := w.outputs.Get(cache.DigestOf(texts...), func() (*content, error) { return w.complete(ctx, c), nil })
	if len(c.failures)+len(first.failures) > 0 && first != c {
		return w.complete(ctx, c)
	}
	return first
}

// complete adds what follows from the rendered text.
func (w *walk) complete(ctx context.Context, c *content) *content {
	for _, source := range c.Rendered.Sources {
		w.renderedBytes.Add(int64(len(source.Data)))
	}
	// Every source has the common paths, which name one cluster only if they are not repeated.
	settings := &c.Rendered.Settings
	settings.Schemas, settings.Cluster = withoutRepeats(settings.Schemas), withoutRepeats(settings.Cluster)
	if limit := 4 * w.Common.Settings().SizeLimit(); w.renderedBytes.Load() > limit {
		c.failures = append(c.failures, *failureAt(nil, "the apps together render more than %d MiB; --max-size raises that", limit>>20))
		c.Rendered.Sources = nil
	}
	c.declarations = w.declarationsOf(ctx, c.Rendered)
	return c
}

// read adds the render of one source.
func (c *content) read(ctx context.Context, s *Source) {
	own, errs := s.Read(ctx)
	for _, err := range errs {
		c.failures = append(c.failures, failure{blameIfMissing(err), s, s.Field})
	}
	for _, file := range own.Sources {
		c.sourceOf[file.Name] = s
		if s.statesNoType && own.Settings.Placeholders == "" && hasVaultPlaceholders(file) {
			own.Settings.Placeholders = config.On
		}
	}
	c.Rendered.Sources = append(c.Rendered.Sources, own.Sources...)
	c.Rendered.Settings = c.Rendered.Settings.Merge(own.Settings)
	maps.Copy(c.Rendered.Unstable, own.Unstable)
}

func withoutRepeats(list []string) (once []string) {
	for _, item := range list {
		if !slices.Contains(once, item) {
			once = append(once, item)
		}
	}
	return once
}
