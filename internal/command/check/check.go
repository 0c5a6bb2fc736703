// Package check finds the apps of some paths, and reports on each.
package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/input/scan"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// Checker runs the rules over many apps, for check, diff and fix.
type Checker struct {
	// Common has the options, settings and host that every app starts from.
	Common app.App
	// IgnoreOwnConfig leaves each app's .preadmit.yaml unread.
	IgnoreOwnConfig bool
	// SkipOtherFiles skips a named file that holds no manifests.
	SkipOtherFiles bool
	// Previews keeps the text of each changed object, for a diff.
	Previews bool
	// Progress, if set, is told of each app that is begun, and returns what to call at its end.
	Progress func(name string, total int) (done func())

	Pipeline *pipeline.Pipeline
}

// SearchOptions also checks the settings, so that a wrong one is reported once and not for every app.
func (c *Checker) SearchOptions() (scan.Options, error) {
	settings := c.Common.Settings()
	options := scan.Options{MaxSize: settings.SizeLimit(), DirectoryOptions: c.Common.Options.Directory, SkipOtherFiles: c.SkipOtherFiles}
	options.MoreExcludes = slices.Concat(options.MoreExcludes, settings.Repository.Exclude)
	return options, c.Pipeline.CheckSettings(settings)
}

// Run checks the apps that the paths stand for. [app.StdinPath] stands for the Stream of Common.
func (c *Checker) Run(ctx context.Context, given []string) (report.Report, error) {
	options, err := c.SearchOptions()
	if err != nil {
		return report.Report{}, err
	}
	onDisk := slices.DeleteFunc(slices.Clone(given), func(path string) bool { return path == app.StdinPath })
	found, err := scan.Find(ctx, onDisk, options)
	if err != nil {
		return report.Report{}, err
	}
	if len(onDisk) < len(given) {
		found.Apps = append(found.Apps, app.App{Path: app.StdinPath, Kind: app.Stdin, Stream: c.Common.Stream})
	}
	if len(found.Apps)+len(found.Failures)+len(found.Skipped) == 0 && !c.SkipOtherFiles {
		return report.Report{}, fmt.Errorf("found no chart, kustomization or manifest at %q", onDisk)
	}
	outcomes, err := c.each(ctx, found.Apps)
	if err == nil {
		outcomes, err = c.withSiblings(ctx, outcomes, options)
	}
	return NewReport(found, outcomes), err
}

func (c *Checker) each(ctx context.Context, apps []app.App) ([]report.Outcome, error) {
	return c.Each(ctx, apps, func(_ int, _ pipeline.Job, result *pipeline.Result) []error { return Unwritable(result) })
}

// Each checks apps in parallel. use gets the objects of the app with that index, and may add errors.
func (c *Checker) Each(ctx context.Context, apps []app.App, use func(int, pipeline.Job, *pipeline.Result) []error) ([]report.Outcome, error) {
	outcomes := make([]report.Outcome, len(apps))
	err := parallel.Each(ctx, len(apps), func(i int) {
		if c.Progress != nil {
			defer c.Progress(apps[i].Path, len(apps))()
		}
		job, errs := c.Read(ctx, &apps[i])
		result, more := c.Normalize(ctx, job)
		if errs = append(errs, more...); result != nil {
			errs = append(errs, use(i, job, result)...)
		}
		outcomes[i] = Describe(ctx, &apps[i], result, errs, c.Previews)
	})
	return outcomes, err
}

// Read gives an app that was found the common options and its own config, and reads it.
func (c *Checker) Read(ctx context.Context, a *app.App) (pipeline.Job, []error) {
	a.Options, a.Defaults, a.Overrides, a.Host = c.Common.Options, c.Common.Defaults, c.Common.Overrides, c.Common.Host
	a.MayBypassPreadmit = !c.Previews && !a.Host.SavesSources
	if !c.IgnoreOwnConfig {
		if err := a.AddOwnConfig(); err != nil {
			return pipeline.Job{}, []error{err}
		}
	}
	return a.Read(ctx)
}

// Normalize runs the rules over those of the sources that parse, so that one broken file hides no other.
func (c *Checker) Normalize(ctx context.Context, job pipeline.Job) (*pipeline.Result, []error) {
	return pipeline.WithSoundSources(ctx, job, c.Pipeline.Normalize)
}

// Unwritable finds the edits that would stop a render because they cannot be put into the text.
func Unwritable(result *pipeline.Result) []error {
	if !slices.ContainsFunc(result.Objects, (*manifest.Object).Changed) {
		return nil
	}
	if _, err := manifest.Join(result.Streams); err != nil {
		return []error{err}
	}
	return nil
}
