package cli

import (
	"context"
	"slices"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/command/check"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/report/baseline"
)

var checkCommand = &command{
	name:      "check",
	arguments: "[flags] [PATH... | -]",
	summary:   "Report what the cluster would refuse, ignore or store differently.",
	details: `A PATH is a chart, a kustomization, a file, or a folder that is searched for all of these.
A template, value file or patch stands for the apps that use it, and - is standard input.
With a .preadmit.yaml in the working directory, no PATH means that directory.
The exit code is 1 for errors or as --fail-on says, and 2 if the call or the environment is at fault.`,
	examples: `  preadmit check .
  preadmit check charts/shop -n shop -f values-prod.yaml --schemas cluster/
  helm template shop ./chart | preadmit check - --fail-on warning
  preadmit check . --output sarif > preadmit.sarif`,
	define: func(flags *pflag.FlagSet) func(context.Context, invocation) error {
		ending := defineVerdictFlags(flags, baseline.Check)
		s := defineCheckFlags(flags)
		allowEmpty := flags.Bool("allow-empty", false, "succeed even if no object is checked")
		s.settings.defineMore(flags, "failOn", "baseline", "hideInfo", "normalized", "argocdVersion", "catalog", "cache", "cacheSize")
		return func(ctx context.Context, call invocation) error {
			file, err := s.settings.fromFile()
			if err != nil {
				return err
			}
			verdict, err := ending.open(file.Merge(s.settings.given), ".")
			if err != nil {
				return err
			}
			if len(call.args) == 0 && (s.settings.file != "" || paths.IsFile(config.DefaultFile)) {
				call.args = []string{"."}
			}
			result, err := s.run(ctx, call, check.Judging)
			if err != nil {
				return err
			}
			verdict.isComplete = slices.ContainsFunc(call.args, paths.IsWorkingDirectory) && !flags.Changed("exclude")
			verdict.mayBeEmpty = s.skipOtherFiles || *allowEmpty
			return verdict.conclude(call, result)
		}
	},
}
