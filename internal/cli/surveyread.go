package cli

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/discover"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/pipeline"
	"github.com/preadmit/preadmit/internal/render"
	"github.com/preadmit/preadmit/internal/rules"
)

// read returns what can be read of an app, and the settings to normalize it with.
func (s *survey) read(ctx context.Context, call invocation, target discover.App) ([]manifest.Source, config.Config, []error) {
	source, err := s.rendering.app(target.Dir(), s.settings)
	settings := source.below.Merge(source.above)
	var sources []manifest.Source
	switch {
	case err != nil:
	case target.Kind == stdinKind:
		var input manifest.Source
		input, err = call.readInput(ctx, settings.SizeLimit())
		sources = append(sources, input)
	case target.Files != nil:
		sources, faults := readFiles(ctx, target, settings.SizeLimit())
		return sources, settings, faults
	default:
		if source.options.Kind = target.Kind; target.ValueFile != "" {
			source.options.Helm.ValueFiles = append(slices.Clip(source.options.Helm.ValueFiles), target.ValueFile)
		}
		sources, settings, err = source.render(ctx)
	}
	if err != nil {
		return nil, settings, []error{err}
	}
	return sources, settings, nil
}

func readFiles(ctx context.Context, target discover.App, limit int64) (sources []manifest.Source, faults []error) {
	total := int64(0)
	for _, path := range target.Files {
		read, err := render.Render(ctx, path, render.Options{Kind: render.File, MaxSize: limit})
		if err != nil {
			faults = append(faults, err)
			continue
		}
		if total += int64(len(read.Sources[0].Data)); total > limit {
			return nil, append(faults, manifest.TooLarge(target.Path, limit))
		}
		sources = append(sources, read.Sources...)
	}
	return sources, faults
}

// normalize runs the rules over those of the sources that parse, so that one broken file hides no other.
func (s *survey) normalize(ctx context.Context, settings config.Config, sources []manifest.Source) (*pipeline.Result, []error) {
	if len(sources) == 0 {
		return nil, nil
	}
	p, err := s.pipeline(settings)
	if err != nil {
		return nil, []error{err}
	}
	result, err := p.Run(ctx, rules.Host{SavesSources: s.edits}, sources...)
	if err == nil {
		return result, nil
	}
	if len(sources) == 1 {
		return nil, []error{err}
	}
	var faults []error
	sound := slices.DeleteFunc(slices.Clone(sources), func(source manifest.Source) bool {
		_, err := manifest.Load(ctx, source)
		if err != nil {
			faults = append(faults, err)
		}
		return err != nil
	})
	if result, err = p.Run(ctx, rules.Host{SavesSources: s.edits}, sound...); err != nil {
		return nil, append(faults, err)
	}
	return result, faults
}
