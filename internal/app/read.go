package app

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Read renders the app, or reads those of its files that can be read. The job's settings are valid even with errors.
func (a *App) Read(ctx context.Context) (pipeline.Job, []error) {
	var rendered render.Result
	var errs []error
	var err error
	// What a render adds to the settings is in the job alone, so that the app can be read again.
	own := *a
	switch limit := a.Settings().SizeLimit(); {
	case a.Kind == Stdin:
		rendered.Sources = make([]manifest.Source, 1)
		if rendered.Sources[0], err = ReadStream(ctx, a.Stream, limit); err == nil {
			err = own.addFunctionConfig(rendered.Sources[0])
		}
	case a.Files != nil:
		rendered.Sources, errs = a.readFiles(ctx, limit)
	default:
		if rendered, err = render.Render(ctx, a.Path, a.RenderOptions()); err == nil {
			err = own.addTransformers(rendered.Transformers)
		}
	}
	if err != nil {
		rendered, errs = render.Result{}, []error{err}
	}
	isNormalized := len(rendered.Transformers) > 0 || own.Settings().Repository.Normalized == config.On
	for i := range rendered.Sources {
		rendered.Sources[i].IsSentAsIs = a.MayBypassPreadmit && !isNormalized
	}
	if a.Notes = rendered.Notes; rendered.Second != nil {
		own.Host.Unstable = manifest.CompareRenders(ctx, rendered.Sources[0], rendered.Second[0])
	}
	return pipeline.Job{Sources: rendered.Sources, Settings: own.Settings(), Host: own.Host}, errs
}

// RenderOptions returns the app's options, with what its settings add.
func (a *App) RenderOptions() render.Options {
	settings, options := a.Settings(), a.Options
	options.Kind, options.MaxSize = cmp.Or(a.Kind, options.Kind), settings.SizeLimit()
	options.Namespace, options.KubeVersion = cmp.Or(options.Namespace, settings.Namespace), cmp.Or(settings.KubeVersion, options.KubeVersion)
	options.Twice = options.Twice && (a.IsCompared || pipeline.Selects(settings, "argocd/unstable-render"))
	repository, helm, kustomize := settings.Repository, &options.Helm, &options.Kustomize
	kustomize.EnableHelm = kustomize.EnableHelm || repository.EnableHelm == config.On
	kustomize.LoadRestrictor = cmp.Or(kustomize.LoadRestrictor, repository.LoadRestrictor)
	// An Application says these by itself.
	if !a.Host.InArgoCD && a.Host.Role() != rule.Deployed {
		helm.ReleaseName, helm.ValueFiles = cmp.Or(helm.ReleaseName, repository.ReleaseName), slices.Concat(repository.Values, helm.ValueFiles)
	}
	if a.ValueFile != "" {
		helm.ValueFiles = append(slices.Clip(helm.ValueFiles), a.ValueFile)
	}
	if options.Root != "" && a.Host.Role() == rule.Installed {
		helm.ValueFiles = a.fromChart(helm.ValueFiles)
	}
	return options
}

// fromChart respells the files that are found from the working directory, where a confined render does not look.
func (a *App) fromChart(files []string) (respelled []string) {
	chart, _ := paths.Real(a.Path)
	for _, file := range files {
		if dir, err := paths.Real(filepath.Dir(file)); err == nil && (paths.IsFile(file) || (paths.IsDir(dir) && filepath.Dir(file) != ".")) {
			file, _ = filepath.Rel(chart, filepath.Join(dir, filepath.Base(file)))
		}
		respelled = append(respelled, file)
	}
	return respelled
}

func (a *App) readFiles(ctx context.Context, limit int64) (sources []manifest.Source, errs []error) {
	total := int64(0)
	for _, path := range a.Files {
		read, err := render.Render(ctx, path, render.Options{Kind: render.File, MaxSize: limit, Root: a.Options.Root, Jsonnet: a.Options.Jsonnet})
		if err != nil {
			errs = append(errs, err)
			continue
		}
		if total += int64(len(read.Sources[0].Data)); total > limit {
			return nil, append(errs, manifest.TooLarge(a.Path, limit))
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

// Normalize renders, edits and judges the whole app, for a command that prints it.
func (a *App) Normalize(ctx context.Context) (*pipeline.Result, error) {
	job, errs := a.Read(ctx)
	if errs != nil {
		return nil, errs[0]
	}
	result, err := pipeline.New().Normalize(ctx, job)
	if input, ok := errors.AsType[*manifest.InputError](err); ok {
		input.Position = a.place(input.Position)
	}
	if err != nil {
		return nil, err
	}
	for _, o := range result.Objects {
		for i, record := range o.Records {
			o.Records[i].Position = a.place(record.Position)
		}
	}
	return result, nil
}

// place replaces a line of a renderer's output, which the user has never seen, with the chart's template.
func (a *App) place(position finding.Position) finding.Position {
	if position.File != a.Path || !paths.IsDir(a.Path) {
		return position
	}
	return finding.Position{File: position.Template}
}
