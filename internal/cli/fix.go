package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/atomicfile"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/discover"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/pipeline"
	"github.com/preadmit/preadmit/internal/report"
)

var fixCommand = &command{
	name:      "fix",
	arguments: "[flags] PATH...",
	summary:   "Rewrite plain manifest files in place.",
	details: `Only the changed lines differ afterwards, and nothing is written if any file has an error.
Charts and kustomize patches are never touched. A kustomization's resource is rewritten only
if every overlay that uses it still comes out the same.`,
	examples: `  preadmit fix manifests/
  preadmit fix . --only 'server/*' --dry-run`,
	define: func(flags *pflag.FlagSet) func(context.Context, invocation) error {
		dryRun := flags.Bool("dry-run", false, "say what would change, and write nothing")
		color := defineColor(flags)
		s := defineSurvey(flags, "enable-helm", "load-restrictor", "recurse", "include", "exclude")
		flags.Lookup("on-error").Usage = "warn writes the files in spite of errors in objects; a config file cannot set this for fix"
		s.edits = true
		return func(ctx context.Context, call invocation) error {
			result, edits, err := s.planFix(ctx, call)
			if err != nil {
				return err
			}
			_ = report.Problems(call.Err, result, call.style(call.Err, *color)) // There is nowhere left to report a failure.
			if exit := exitFor(result, result.Summary().Errors > 0 && s.settings.given.OnError != config.Warn); exit != nil {
				fmt.Fprintln(call.Err, "preadmit: no file was changed, because of the errors above")
				return exit
			}
			verb := "would fix"
			if !*dryRun {
				if verb, err = "fixed", atomicfile.ReplaceAll(ctx, edits); err != nil {
					return err
				}
			}
			if err := report.Fixed(call.Out, result, call.style(call.Out, *color), verb); err != nil {
				return incomplete(err)
			}
			return nil
		}
	},
}

// planFix returns the edits to make, and a report that has the changes of those alone.
func (s *survey) planFix(ctx context.Context, call invocation) (report.Report, []atomicfile.Edit, error) {
	if len(call.args) == 0 || slices.Contains(call.args, report.Stdin) {
		return report.Report{}, nil, errors.New("name the files or folders to rewrite; with no command, preadmit filters standard input")
	}
	options, err := s.searchOptions()
	if err != nil {
		return report.Report{}, nil, err
	}
	editable, err := discover.FindEditable(ctx, call.args, options)
	if err != nil {
		return report.Report{}, nil, err
	}
	outcomes, err := s.examineAll(ctx, call, slices.Concat(editable.Apps, editable.Resources))
	if err != nil {
		return report.Report{}, nil, err
	}
	trial := newTrial(s, editable.BuiltBy)
	editable.Skipped = append(editable.Skipped, trial.sift(ctx, outcomes[len(editable.Apps):])...)
	var edits []atomicfile.Edit
	for _, o := range outcomes {
		edits = append(edits, o.edits...)
	}
	return newReport(editable.Found, outcomes), edits, context.Cause(ctx)
}

func editsOf(result *pipeline.Result, sources []manifest.Source) (edits []atomicfile.Edit, faults []error) {
	before := map[string][]byte{}
	for _, source := range sources {
		before[source.Name] = source.Data
	}
	for _, stream := range result.Streams {
		if !slices.ContainsFunc(stream.Objects(), (*manifest.Object).Changed) {
			continue
		}
		if after, err := stream.File(); err != nil {
			faults = append(faults, err)
		} else if !bytes.Equal(after, before[stream.Name]) {
			edits = append(edits, atomicfile.Edit{Path: stream.Name, Before: before[stream.Name], After: after})
		}
	}
	return edits, faults
}
