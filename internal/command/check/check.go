// Package check finds the sources at some paths, and reports on each as one app.
package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/input/scan"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/report"
)

// Purpose is what a [Checker] does with the edits.
type Purpose uint8

const (
	// Judging makes the edits only in apps that go through preadmit, and proposes the others.
	Judging Purpose = iota
	// Diffing makes them all, and keeps the text of each changed object.
	Diffing
	// Fixing makes those that may be saved in a source.
	Fixing
)

// Checker runs the rules over many apps, for check, diff and fix.
type Checker struct {
	Purpose Purpose
	// Common has the options and settings that every source starts from.
	Common input.Source
	// IgnoreOwnConfig leaves each source's .preadmit.yaml unread.
	IgnoreOwnConfig bool
	// SkipOtherFiles skips a named file that holds no manifests.
	SkipOtherFiles bool
	// Progress, if set, is told of each app that is begun, and returns what to call at its end.
	Progress func(name string, total int) (done func())

	Pipeline *pipeline.Pipeline
}

// SearchOptions also checks the settings, so that a wrong one is reported once and not for every app.
func (c *Checker) SearchOptions() (scan.Options, error) {
	settings := c.Common.Settings()
	options := scan.Options{MaxSize: settings.SizeLimit(), Options: c.Common.Options.Directory, SkipOtherFiles: c.SkipOtherFiles}
	options.MoreExcludes = slices.Concat(options.MoreExcludes, settings.Repository.Exclude)
	return options, c.Pipeline.CheckSettings(settings)
}

// Run checks the apps that the paths stand for. [finding.Stdin] stands for the Stream of Common.
func (c *Checker) Run(ctx context.Context, given []string) (report.Report, error) {
	options, err := c.SearchOptions()
	if err != nil {
		return report.Report{}, err
	}
	onDisk := slices.DeleteFunc(slices.Clone(given), func(path string) bool { return path == finding.Stdin })
	found, err := scan.Find(ctx, onDisk, options)
	if err != nil {
		return report.Report{}, err
	}
	if len(onDisk) < len(given) {
		found.Sources = append(found.Sources, input.Source{Path: finding.Stdin, Kind: input.Stdin, Stream: c.Common.Stream})
	}
	if len(found.Sources)+len(found.Failures)+len(found.Skipped) == 0 && !c.SkipOtherFiles {
		return report.Report{}, fmt.Errorf("found no chart, kustomization or manifest at %q", onDisk)
	}
	outcomes, err := c.each(ctx, found.Sources)
	if err == nil {
		outcomes, err = c.withSiblings(ctx, found.Sources, outcomes, options)
	}
	return NewReport(found, outcomes), err
}

func (c *Checker) each(ctx context.Context, sources []input.Source) ([]report.Outcome, error) {
	return c.Each(ctx, sources, func(_ int, result *pipeline.Result) []error { return result.Unwritable() })
}

// Each checks sources in parallel. use gets the result of the source with that index, and may add errors.
func (c *Checker) Each(ctx context.Context, sources []input.Source, use func(int, *pipeline.Result) []error) ([]report.Outcome, error) {
	outcomes := make([]report.Outcome, len(sources))
	err := parallel.Each(ctx, len(sources), func(i int) {
		if c.Progress != nil {
			defer c.Progress(sources[i].Path, len(sources))()
		}
		app, errs := c.Read(ctx, &sources[i])
		result, more := c.Normalize(ctx, app)
		errs = append(errs, more...)
		if result != nil {
			errs = append(errs, use(i, result)...)
		}
		values, err := JudgeValues(ctx, c.Pipeline, &sources[i], unreadValues(&sources[i]))
		if err != nil {
			errs = append(errs, err)
		}
		slips, err := JudgeSlips(ctx, c.Pipeline, &sources[i], "")
		if err != nil {
			errs = append(errs, err)
		}
		outcomes[i] = describe(ctx, &sources[i], result, errs, c.Purpose)
		outcomes[i].Objects = slices.Concat(slips, values, outcomes[i].Objects)
	})
	return outcomes, err
}

// Read gives a source that was found the common options and its own config, and renders it.
func (c *Checker) Read(ctx context.Context, s *input.Source) (deploy.App, []error) {
	s.Options, s.Defaults, s.Overrides = c.Common.Options, c.Common.Defaults, c.Common.Overrides
	s.MayBypassPreadmit = c.Purpose == Judging
	if !c.IgnoreOwnConfig {
		if err := s.AddOwnConfig(); err != nil {
			return deploy.App{}, []error{err}
		}
	}
	s.Options.HelmSetup.OnlyJudges = true
	s.Options.Lookup = c.Pipeline.Lookup(s.Settings())
	return s.Read(ctx)
}

// Normalize edits and judges what can be read of an app.
func (c *Checker) Normalize(ctx context.Context, app deploy.App) (*pipeline.Result, []error) {
	app.SavesSources = c.Purpose == Fixing
	alone := &pipeline.Member{App: app}
	if err := c.Pipeline.Together(ctx, &pipeline.Group{Members: []*pipeline.Member{alone}}); err != nil {
		return nil, append(alone.Errors, err)
	}
	return alone.Result, alone.Errors
}
