package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/command/check"
	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/report"
)

// checkFlags are the flags that check, diff and fix share.
type checkFlags struct {
	settings       *settingFlags
	rendering      *renderFlags
	skipOtherFiles bool
	// disk is set by [checkFlags.checker].
	disk *cache.Cache
}

// defineCheckFlags declares the named rendering flags, or all of them if none is named.
func defineCheckFlags(flags *pflag.FlagSet, renderingFlags ...string) *checkFlags {
	s := &checkFlags{}
	flags.BoolVar(&s.skipOtherFiles, "skip-other-files", false, "skip named files that hold no manifests, as a walk does; for Git hooks")
	s.settings = defineSettings(flags)
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	all.SortFlags = false
	s.rendering = defineRenderFlags(all)
	all.Lookup("recurse").Usage = "directory: take all plain manifests below it as one app, instead of one for each folder"
	all.Lookup("exclude").Usage = "skip the files, folders and apps that match `GLOB`, as '{test,docs}/*'; repeatable"
	all.VisitAll(func(flag *pflag.Flag) {
		if len(renderingFlags) == 0 || slices.Contains(renderingFlags, flag.Name) {
			flags.AddFlag(flag)
		}
	})
	return s
}

// checker returns the checker that the flags describe. Call end once it has run.
func (s *checkFlags) checker(call invocation) (checker check.Checker, end func(), err error) {
	file, err := s.settings.fromFile()
	// Whatever feeds standard input may write to the terminal too.
	shown := call.startProgress(!slices.Contains(call.args, finding.Stdin))
	checker = check.Checker{
		Common:          input.Source{Options: s.rendering.options, Defaults: file, Overrides: s.settings.given, Stream: call.In},
		IgnoreOwnConfig: s.settings.file != "", SkipOtherFiles: s.skipOtherFiles, Progress: shown.begin, Pipeline: pipeline.New(),
	}
	settings := checker.Common.Settings()
	s.disk = s.rendering.connect(&checker.Common.Options, settings)
	checker.Common.Options.Cache = &renderer.Cache{Results: openResults(s.disk, settings)}
	return checker, func() {
		shown.end()
		s.disk.Close()
	}, err
}

func (s *checkFlags) run(ctx context.Context, call invocation, purpose check.Purpose) (report.Report, error) {
	if len(call.args) == 0 {
		return report.Report{}, errors.New("name a chart, kustomization, directory or file; . is the working directory, and - is standard input")
	}
	checker, end, err := s.checker(call)
	defer end()
	if err != nil {
		return report.Report{}, err
	}
	checker.Purpose = purpose
	if purpose == check.Judging {
		checker.Pipeline.Results = checker.Common.Options.Cache.Results
		if err := addCatalog(ctx, checker.Pipeline, checker.Common.Settings(), s.disk, s.rendering.isOffline); err != nil {
			return report.Report{}, err
		}
	}
	return checker.Run(ctx, call.args)
}

// exitFor returns the error that ends a command. A failure of the environment outweighs one of the input.
func exitFor(result report.Report, inputIsAtFault bool) error {
	for _, outcome := range result.Apps {
		for _, failure := range outcome.Failures {
			if !failure.OfInput {
				return exitCode(exitCall)
			}
			inputIsAtFault = true
		}
	}
	if inputIsAtFault {
		return exitCode(exitInput)
	}
	return nil
}
