package input

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Read renders the source, or reads those of its files that can be read. The app's settings are valid even with errors.
func (s *Source) Read(ctx context.Context) (deploy.App, []error) {
	// What a render adds to the settings goes into a copy, so that the source can be read again.
	own := *s
	rendered, errs := own.render(ctx)
	app := deploy.App{Sources: rendered.Sources, Settings: own.Settings(), Unstable: rendered.Unstable}
	isNormalized := len(rendered.Transformers) > 0 || app.Settings.Repository.Normalized == config.On
	for i := range app.Sources {
		app.Sources[i].IsSentAsIs = s.MayBypassPreadmit && !isNormalized
		app.Sources[i].IsUnseen = s.MayBypassPreadmit && (s.Kind == render.Chart || s.Kind == render.Kustomization)
	}
	s.Notes, s.Values, s.Slips = rendered.Notes, rendered.Values, rendered.Slips
	return app, errs
}

func (s *Source) render(ctx context.Context) (rendered render.Result, errs []error) {
	var err error
	switch limit := s.Settings().SizeLimit(); {
	case s.Kind == Stdin:
		rendered.Sources = make([]manifest.Source, 1)
		if rendered.Sources[0], err = ReadStream(ctx, s.Stream, limit); err == nil {
			err = s.addFunctionConfig(rendered.Sources[0])
		}
	case s.Files != nil:
		rendered.Sources, errs = s.readFiles(ctx, limit)
	default:
		if rendered, err = render.Render(ctx, s.Path, s.RenderOptions()); err == nil {
			err = s.addTransformers(rendered.Transformers)
		}
	}
	if err != nil {
		return render.Result{}, []error{err}
	}
	return rendered, errs
}

// RenderOptions returns the app's options, with what its settings add.
func (s *Source) RenderOptions() render.Options {
	settings, options := s.Settings(), s.Options
	options.Kind = cmp.Or(s.Kind, options.Kind)
	options.MaxSize = settings.SizeLimit()
	options.Namespace = cmp.Or(options.Namespace, settings.Namespace)
	options.KubeVersion = cmp.Or(settings.KubeVersion, options.KubeVersion)
	repository, helm, kustomize := settings.Repository, &options.Helm, &options.Kustomize
	options.HelmSetup.IsVersion3 = !repository.ArgoCDVersion.AtLeast(3, 5)
	kustomize.EnableHelm = kustomize.EnableHelm || repository.EnableHelm == config.On
	kustomize.LoadRestrictor = cmp.Or(kustomize.LoadRestrictor, repository.LoadRestrictor)
	if !s.IsOfApplication {
		helm.ReleaseName = cmp.Or(helm.ReleaseName, repository.ReleaseName)
		helm.ValueFiles = slices.Concat(repository.Values, helm.ValueFiles)
	}
	if s.ValueFile != "" {
		helm.ValueFiles = append(slices.Clip(helm.ValueFiles), s.ValueFile)
	}
	if options.Root != "" && !s.IsOfApplication {
		helm.ValueFiles = s.fromChart(helm.ValueFiles)
	}
	return options
}

// fromChart respells the files that are found from the working directory, where a confined render does not look.
func (s *Source) fromChart(files []string) (respelled []string) {
	chart, _ := paths.Real(s.Path)
	for _, file := range files {
		dir, err := paths.Real(filepath.Dir(file))
		mayBeGlobInFolder := paths.IsDir(dir) && filepath.Dir(file) != "."
		if err == nil && (paths.IsFile(file) || mayBeGlobInFolder) {
			file, _ = filepath.Rel(chart, filepath.Join(dir, filepath.Base(file)))
		}
		respelled = append(respelled, file)
	}
	return respelled
}

func (s *Source) readFiles(ctx context.Context, limit int64) (sources []manifest.Source, errs []error) {
	total := int64(0)
	for _, path := range s.Files {
		read, err := render.Render(ctx, path, render.Options{Kind: render.File, MaxSize: limit, Root: s.Options.Root, Jsonnet: s.Options.Jsonnet})
		if err != nil {
			errs = append(errs, err)
			continue
		}
		total += int64(len(read.Sources[0].Data))
		if total > limit {
			return nil, append(errs, manifest.TooLarge(s.Path, limit))
		}
		sources = append(sources, read.Sources...)
	}
	return sources, errs
}

// ReadStream reads a stream, and gives up when ctx ends.
func ReadStream(ctx context.Context, stream io.Reader, limit int64) (manifest.Source, error) {
	var source manifest.Source
	done := make(chan error, 1)
	go func() {
		var err error
		source, err = manifest.Read("", stream, limit)
		done <- err
	}()
	select {
	case err := <-done:
		return source, err
	case <-ctx.Done():
		return manifest.Source{}, context.Cause(ctx)
	}
}
