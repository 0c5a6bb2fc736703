package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/pipeline"
	"github.com/preadmit/preadmit/internal/render"
	"github.com/preadmit/preadmit/internal/rules"
)

// app is one source to render, with its settings.
type app struct {
	path    string
	options render.Options
	// A kustomization's Preadmit transformer overrides below, and is overridden by above.
	below, above config.Config
}

// render returns the app's manifests and the settings to normalize them with.
func (a app) render(ctx context.Context) ([]manifest.Source, config.Config, error) {
	settings := a.below.Merge(a.above)
	a.options.Namespace, a.options.KubeVersion, a.options.MaxSize = settings.Namespace, settings.KubeVersion, settings.SizeLimit()
	rendered, err := render.Render(ctx, a.path, a.options)
	if err != nil {
		return nil, settings, err
	}
	var disabled []string
	for _, transformer := range rendered.Transformers {
		own, err := transformerSettings(transformer)
		if err != nil {
			return nil, settings, err
		}
		// All apply to the whole build, so a rule that one of them turns off must stay off.
		disabled = append(disabled, own.Disable...)
		own.Disable = disabled
		if err := a.addConfig(own); err != nil {
			return nil, settings, err
		}
	}
	return rendered.Sources, a.below.Merge(a.above), nil
}

func (a app) normalize(ctx context.Context, host rules.Host) (*pipeline.Result, error) {
	sources, settings, err := a.render(ctx)
	if err != nil {
		return nil, err
	}
	p, err := pipeline.New(settings)
	if err != nil {
		return nil, err
	}
	result, err := p.Run(ctx, host, sources...)
	if input, ok := errors.AsType[*manifest.InputError](err); ok {
		input.Position = a.place(input.Position)
	}
	if err != nil {
		return nil, err
	}
	for i, record := range result.Records {
		result.Records[i].Position = a.place(record.Position)
	}
	return result, nil
}

// place replaces a line of a renderer's output, which the user has never seen, with the chart's template.
func (a app) place(position manifest.Position) manifest.Position {
	if position.File != a.path || !isDir(a.path) {
		return position
	}
	return manifest.Position{File: position.Template}
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isEmpty(result *pipeline.Result) bool {
	return !slices.ContainsFunc(result.Objects, func(o *manifest.Object) bool { return !o.Dropped() })
}

func transformerSettings(transformer render.Transformer) (config.Config, error) {
	object, err := manifest.ReadMap(transformer.Config)
	if err != nil {
		return config.Config{}, err
	}
	settings, err := config.FromObject(object, nil)
	for i, path := range settings.Schemas {
		if !filepath.IsAbs(path) {
			settings.Schemas[i] = filepath.Join(transformer.Dir, path)
		}
	}
	return settings, err
}

// addConfigOf adds the .preadmit.yaml of dir, if that is a folder and has one.
func (a *app) addConfigOf(dir string) error {
	if !isDir(dir) {
		return nil
	}
	file := filepath.Join(dir, config.DefaultFile)
	if _, err := a.options.Root.Resolve(file); err != nil {
		return err
	}
	own, err := config.LoadIfPresent(file)
	if err != nil {
		return err
	}
	return a.addConfig(own)
}

// addConfig adds settings that come from the app's author.
func (a *app) addConfig(own config.Config) error {
	if a.options.Root != "" {
		own.MaxSize = min(own.MaxSize, a.below.SizeLimit())
		if err := confineSchemas(a.options.Root, own.Schemas); err != nil {
			return err
		}
	}
	a.below = a.below.Merge(own)
	return nil
}

// confineSchemas also cleans the paths, so that "link/.." means to the reader what it meant to the check.
func confineSchemas(root render.Root, paths []string) error {
	for i, path := range paths {
		if strings.Contains(path, ":/") {
			return errors.New("schemas: a URL is not allowed; name files of the repository")
		}
		paths[i] = filepath.Clean(path)
		if err := root.CheckTree(paths[i]); err != nil {
			return fmt.Errorf("schemas: %w", err)
		}
	}
	return nil
}

func isWorkingDirectory(path string) bool {
	here, hereErr := os.Stat(".")
	there, thereErr := os.Stat(path)
	return hereErr == nil && thereErr == nil && os.SameFile(here, there)
}
