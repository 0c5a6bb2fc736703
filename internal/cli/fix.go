package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/command/fix"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/lib/atomicfile"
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
		s := defineCheckFlags(flags, "helm", "offline", "enable-helm", "load-restrictor", "recurse", "include", "exclude")
		flags.Lookup("on-error").Usage = "warn writes the files in spite of errors in objects; a config file cannot set this for fix"
		return func(ctx context.Context, call invocation) error {
			if len(call.args) == 0 || slices.Contains(call.args, finding.Stdin) {
				return errors.New("name the files or folders to rewrite; with no command, preadmit filters standard input")
			}
			checker, end, err := s.checker(call)
			if err != nil {
				end()
				return err
			}
			result, edits, err := fix.Prepare(ctx, checker, call.args)
			end()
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
				verb = "fixed"
				if err := atomicfile.ReplaceAll(ctx, edits); err != nil {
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
