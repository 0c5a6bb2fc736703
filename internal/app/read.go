package app

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/paths"
	"github.com/preadmit/preadmit/internal/pipeline"
	"github.com/preadmit/preadmit/internal/render"
)

// Read renders the app, or reads those of its files that can be read. The job's settings are valid even with errors.
func (a App) Read(ctx context.Context) (pipeline.Job, []error) {
	var sources []manifest.Source
	var errs []error
	var err error
	switch limit := a.Settings().SizeLimit(); {
	case a.Kind == Stdin:
		sources = make([]manifest.Source, 1)
		sources[0], err = ReadStream(ctx, a.Stream, limit)
	case a.Files != nil:
		sources, errs = a.readFiles(ctx, limit)
	default:
		sources, err = a.render(ctx)
	}
	if err != nil {
		sources, errs = nil, []error{err}
	}
	return pipeline.Job{Sources: sources, Settings: a.Settings(), Host: a.Host}, errs
}

func (a *App) render(ctx context.Context) ([]manifest.Source, error) {
	settings, options := a.Settings(), a.Options
	options.Kind = cmp.Or(a.Kind, options.Kind)
	options.Namespace, options.KubeVersion, options.MaxSize = settings.Namespace, settings.KubeVersion, settings.SizeLimit()
	if a.ValueFile != "" {
		options.Helm.ValueFiles = append(slices.Clip(options.Helm.ValueFiles), a.ValueFile)
	}
	rendered, err := render.Render(ctx, a.Path, options)
	if err != nil {
		return nil, err
	}
	return rendered.Sources, a.addTransformers(rendered.Transformers)
}

func (a *App) readFiles(ctx context.Context, limit int64) (sources []manifest.Source, errs []error) {
	total := int64(0)
	for _, path := range a.Files {
		read, err := render.Render(ctx, path, render.Options{Kind: render.File, MaxSize: limit})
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
func (a App) Normalize(ctx context.Context) (*pipeline.Result, error) {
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
func (a *App) place(position manifest.Position) manifest.Position {
	if position.File != a.Path || !paths.IsDir(a.Path) {
		return position
	}
	return manifest.Position{File: position.Template}
}
