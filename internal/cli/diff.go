package cli

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/command/check"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/report"
)

var diffCommand = &command{
	name:      "diff",
	arguments: "[flags] PATH... | -",
	summary:   "Show what would change in each object, and why.",
	details: `It takes the same paths as check. Each changed object gets a unified diff, in which a line that
starts with # names the rule and the reason of the change above it. Secret values are masked.
Errors, warnings and the summary go to standard error.`,
	examples: `  preadmit diff overlays/prod
  preadmit diff charts/shop -n shop --color always | less -R
  preadmit diff . --exit-code`,
	define: func(flags *pflag.FlagSet) func(context.Context, invocation) error {
		failOnChange := flags.Bool("exit-code", false, "exit 1 if anything would change")
		color := defineColor(flags)
		s := defineCheckFlags(flags)
		s.settings.defineMore(flags, "argocdVersion")
		return func(ctx context.Context, call invocation) error {
			result, err := s.run(ctx, call, check.Diffing)
			if err != nil {
				return err
			}
			if err := report.Diff(call.Out, result, call.style(call.Out, *color)); err != nil {
				return incomplete(err)
			}
			_ = report.Brief(call.Err, result, call.style(call.Err, *color)) // There is nowhere left to report a failure.
			return exitFor(result, result.Refused() || (*failOnChange && result.Has(finding.Record.IsChange)))
		}
	},
}
