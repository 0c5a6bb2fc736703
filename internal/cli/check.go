package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
	"github.com/preadmit/preadmit/internal/rules"
)

var checkCommand = &command{
	name:      "check",
	arguments: "[flags] PATH... | -",
	summary:   "Report what the cluster would refuse, ignore or store differently.",
	details: `A PATH is a chart, a kustomization, a file, or a folder that is searched for all of these.
A template, value file or patch stands for the apps that use it, and - is standard input.
The exit code is 1 for errors or as --fail-on says, and 2 if the call or the environment is at fault.`,
	examples: `  preadmit check .
  preadmit check charts/shop -n shop -f values-prod.yaml --schemas cluster/
  helm template shop ./chart | preadmit check - --fail-on warning
  preadmit check . --output sarif > preadmit.sarif`,
	define: func(flags *pflag.FlagSet) func(context.Context, invocation) error {
		format := defineChoice(flags, "output", "o", "the form of the report", "text", "json", "sarif", "junit", "github")
		failOn := defineChoice(flags, "fail-on", "", "the least that gives exit code 1; each takes in those before it", "error", "warning", "change")
		color := defineColor(flags)
		s := defineCheckFlags(flags)
		return func(ctx context.Context, call invocation) error {
			result, err := s.run(ctx, call, false)
			if err != nil {
				return err
			}
			fails := failsFrom(*failOn)
			if err := printReport(call.Out, result, *format, call.style(call.Out, *color), fails); err != nil {
				return incomplete(err)
			}
			if *format != "text" && *format != "github" {
				_ = report.Brief(call.Err, result, call.style(call.Err, *color)) // There is nowhere left to report a failure.
			}
			return exitFor(result, result.Refused() || (*failOn != "error" && result.Has(fails)))
		}
	},
}

func printReport(w io.Writer, result report.Report, format string, style report.Style, fails func(manifest.Record) bool) error {
	switch format {
	case "json":
		return report.JSON(w, result)
	case "sarif":
		texts := map[string]report.RuleText{}
		for _, rule := range rules.All {
			texts[rule.ID] = report.RuleText{Summary: rule.Summary, Reason: rule.Reason, WayOut: rule.WayOut}
		}
		return report.SARIF(w, result, texts)
	case "junit":
		return report.JUnit(w, result, fails)
	case "github":
		return report.GitHub(w, result)
	}
	return report.Text(w, result, style)
}

func failsFrom(least string) func(manifest.Record) bool {
	return func(record manifest.Record) bool {
		return record.Severity == manifest.Error || (least != "error" && record.Severity == manifest.Warning) || (least == "change" && record.IsChange())
	}
}

func incomplete(err error) error { return fmt.Errorf("the output is incomplete: %w", err) }
