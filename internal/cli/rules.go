package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/discover"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
	"github.com/preadmit/preadmit/internal/rules"
)

var rulesCommand = &command{
	name:      "rules",
	arguments: "[ID | GLOB]",
	summary:   "List the rules, or explain one with an example.",
	details:   "The rules are listed in the order in which they run. An opt-in rule needs --enable.",
	examples: `  preadmit rules
  preadmit rules 'prometheus/*'
  preadmit rules server/defaults`,
	define: func(flags *pflag.FlagSet) func(context.Context, invocation) error {
		color := defineColor(flags)
		return func(ctx context.Context, call invocation) error {
			if len(call.args) > 1 {
				return fmt.Errorf("rules takes one ID, but %q follows %q", call.args[1], call.args[0])
			}
			pattern := append(call.args, "*")[0]
			if rule, err := rules.Find(pattern); err == nil {
				return explainRule(ctx, call, rule, call.style(call.Out, *color))
			}
			matching, err := rules.Matching(pattern)
			if err != nil {
				return err
			}
			return listRules(call.Out, matching)
		}
	},
}

func listRules(w io.Writer, list []*rules.Rule) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, rule := range list {
		fmt.Fprintf(table, "%s\t%s\n", rule.ID, summaryOf(rule))
	}
	return table.Flush()
}

func summaryOf(rule *rules.Rule) string {
	if rule.OptIn {
		return rule.Summary + " (opt-in)"
	}
	return rule.Summary
}

// explainRule runs the rule on its example, so that what it shows is what the rule does.
func explainRule(ctx context.Context, call invocation, rule *rules.Rule, style report.Style) error {
	var text strings.Builder
	width := helpWidth(call.Out)
	for _, paragraph := range []string{rule.ID + ": " + summaryOf(rule), "Why: " + rule.Reason, "Way out: " + rule.WayOut, "Read from: " + rule.Upstream} {
		text.WriteString(fold(paragraph, width) + "\n\n")
	}
	text.WriteString("Example:\n")
	number := 0
	for line := range strings.Lines(string(rule.Example())) {
		number++
		fmt.Fprintf(&text, "%4d  %s", number, line)
	}
	s := &survey{previews: true}
	result, faults := s.normalize(ctx, config.Config{Only: []string{rule.ID}}, []manifest.Source{{Name: "example.yaml", Data: rule.Example()}})
	if faults != nil {
		return faults[0]
	}
	example, shown := discover.App{}, report.App{}
	for _, object := range result.Objects {
		shown.Objects = append(shown.Objects, s.describe(ctx, object, example.Locator(0), example))
	}
	text.WriteString("\nResult:\n")
	outcome := report.Report{Apps: []report.App{shown}}
	if err := report.Diff(&text, outcome, style); err != nil {
		return err
	}
	if err := report.Problems(&text, outcome, style); err != nil {
		return err
	}
	_, err := io.WriteString(call.Out, text.String())
	return err
}
