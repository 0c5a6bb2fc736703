package argocd

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/scan"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// load renders and edits an Application, unless an earlier round has done so with the same inputs.
func (w *walk) load(ctx context.Context, a *App, patience patience) *Content {
	_, isKnown := w.known.argoCD(a.Home.Server).Find(a.Application.Destination())
	switch {
	case a.IsSkipped, !isKnown && patience == waitForClusters:
		return &Content{}
	case a.depth > MaxDepth:
		return failed(failureAt(nil, "Applications nest more than %d deep", MaxDepth))
	}
	kubeVersion, apis, err := w.capabilities(a.Cluster)
	if err != nil {
		return failed(Failure{Err: err})
	}
	key := keyOf(a.Name, a.spec, a.Cluster.Server, w.configOf(a.Cluster).Name)
	prepared, _ := w.sources.Get(key+w.buildOptions(a.Home), func() (*Content, error) { return w.prepare(ctx, a, kubeVersion), nil })
	if prepared.Failures != nil {
		return prepared
	}
	apis = slices.Concat(apis, w.known.apis[a.Cluster.Server])
	for _, s := range prepared.Sources {
		if patience != waitForNothing && s.traits.AsksForAPIs() && !s.traits.MayHoldApps && !s.traits.MayHoldCRDs {
			return &Content{}
		}
		key = keyOf(key, fmt.Sprint(s.traits.Relevant(apis), s.Options.Kustomize.EnableHelm, s.Options.Kustomize.LoadRestrictor))
	}
	content, _ := w.contents.Get(key, func() (*Content, error) {
		plan := &rule.Plan{Role: rule.Deployed, App: a.Name, Application: a.Application, SyncOptions: a.Application.SyncOptions().Texts()}
		return w.render(ctx, prepared.Sources, apis, w.hostFor(plan, a.Cluster)), nil
	})
	return content
}

func keyOf(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

func (w *walk) hostFor(plan *rule.Plan, cluster argoapi.Cluster) rule.Host {
	if w.env.Before != nil {
		plan.Before = func(o *manifest.Object) rule.Applied { return w.env.Before(cluster.Server, o) }
	}
	return rule.Host{Plan: plan}
}

// loadInput renders and edits a root, which is taken to be applied by hand in Argo CD's namespace, with any flags that it needs.
func (w *walk) loadInput(ctx context.Context, input app.App, local argoapi.Cluster) *Content {
	content, _ := w.contents.Get(keyOf(input.Name()), func() (*Content, error) {
		s, settings := &Source{App: input, IsLocal: true}, w.settingsFor(local)
		s.Defaults, s.Overrides = config.Config{Namespace: argoapi.UsualNamespace}.Merge(settings.Defaults), settings.Overrides
		s.Options = w.Common.Options
		s.Options.Downloads, s.Options.Cache = w.Store, w.Cache
		// The search met it in the checkout, or else the user named it.
		if dir, err := paths.Real(s.Dir()); err == nil && paths.Within(w.Store.Root(), dir) {
			s.Options.Root = render.Root(w.Store.Root())
		}
		kubeVersion, apis, err := w.capabilities(local)
		if s.Options.KubeVersion = kubeVersion; err == nil && input.Kind == render.Kustomization {
			built := scan.Kustomization(ctx, s.Path, s.Options.Root, s.Settings().SizeLimit())
			s.Parts, s.Affixes, err = built.Parts, built.Affixes, s.Options.SetBuildOptions(allBuildOptions)
		}
		if dir, _ := paths.Real(s.Dir()); err == nil && !w.IgnoreOwnConfig && dir != filepath.Join(w.Store.Root(), w.Home) {
			err = s.AddConfigOf(s.Dir())
		}
		if err != nil {
			return failed(Failure{Err: err, Source: s}), nil //nolint:nilerr // One root's failure hides no other.
		}
		return w.render(ctx, []*Source{s}, apis, w.hostFor(&rule.Plan{Role: rule.Installed}, local)), nil
	})
	return content
}

// render joins the sources into one job, since Argo CD applies their objects together.
func (w *walk) render(ctx context.Context, prepared []*Source, apis []string, host rule.Host) *Content {
	content, job := &Content{sourceOf: map[*manifest.Object]*Source{}}, pipeline.Job{Host: host}
	job.Host.Unstable = manifest.Unstable{}
	byFile := map[string]*Source{}
	for _, shared := range prepared {
		s := new(*shared)
		if content.Sources = append(content.Sources, s); w.isProbe && s.Kind != render.Directory && host.Role() == rule.Deployed && !mayHoldApps(s.App) {
			continue
		}
		if s.Host = host; !s.hasOwnAPIs {
			s.Options.APIVersions = slices.Concat(s.Options.APIVersions, apis)
		}
		s.MayBypassPreadmit = !s.IsPlugin
		own, errs := s.Read(ctx)
		for _, err := range errs {
			content.Failures = append(content.Failures, Failure{Err: blame(err, false), Source: s, Field: s.Field})
		}
		for _, file := range own.Sources {
			byFile[file.Name], s.files = s, append(s.files, file.Name)
			w.rendered.Add(int64(len(file.Data)))
		}
		job.Sources, job.Settings = append(job.Sources, own.Sources...), job.Settings.Merge(own.Settings)
		maps.Copy(job.Host.Unstable, own.Host.Unstable)
	}
	// Every source has the common paths, which name one cluster only if they are not repeated.
	job.Settings.Schemas, job.Settings.Cluster = withoutRepeats(job.Settings.Schemas), withoutRepeats(job.Settings.Cluster)
	content.Settings, content.Host = job.Settings, job.Host
	if limit := 4 * w.Common.Settings().SizeLimit(); w.rendered.Load() > limit {
		content.Failures = append(content.Failures, failureAt(nil, "the apps together render more than %d MiB; --max-size raises that", limit>>20))
		return content
	}
	w.edit(ctx, content, job, byFile)
	return content
}

func (w *walk) edit(ctx context.Context, content *Content, job pipeline.Job, byFile map[string]*Source) {
	var errs []error
	content.Result, errs = pipeline.WithSoundSources(ctx, job, w.Pipeline.Edit)
	for _, err := range errs {
		failure := Failure{Err: err}
		if input, isInput := errors.AsType[*manifest.InputError](err); isInput {
			failure.Source = cmp.Or(byFile[input.Position.File], content.Sources[0])
			failure.Field = failure.Source.Field
		}
		content.Failures = append(content.Failures, failure)
	}
	if content.Result != nil {
		for _, stream := range content.Result.Streams {
			for _, o := range stream.Objects() {
				content.sourceOf[o] = byFile[stream.Name]
			}
		}
	}
	if len(content.Failures)+len(content.Objects()) == 0 && !w.isProbe && slices.ContainsFunc(content.Sources, func(s *Source) bool { return s.needsObjects }) {
		content.Failures = []Failure{{Err: app.ErrEmpty}}
	}
}

func withoutRepeats(list []string) (once []string) {
	for _, item := range list {
		if !slices.Contains(once, item) {
			once = append(once, item)
		}
	}
	return once
}
