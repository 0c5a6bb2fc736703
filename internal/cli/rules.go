package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/command/check"
	"github.com/preadmit/preadmit/internal/engine/rule"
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
			if r, err := rules.All.Find(pattern); err == nil {
				return explainRule(ctx, call, r, call.style(call.Out, *color))
			}
			matching, err := rules.All.Matching(pattern)
			if err != nil {
				return err
			}
			return listRules(call.Out, matching)
		}
	},
}

func listRules(w io.Writer, list rule.Set) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, r := range list {
		fmt.Fprintf(table, "%s\t%s\n", r.ID, summaryOf(r))
	}
	return table.Flush()
}

func summaryOf(r *rule.Rule) string {
	if r.OptIn {
		return r.Summary + " (opt-in)"
	}
	return r.Summary
}

func explainRule(ctx context.Context, call invocation, r *rule.Rule, style report.Style) error {
	example, err := r.Example()
	if err != nil {
		return err
	}
	var text strings.Builder
	width := helpWidth(call.Out)
	for _, paragraph := range []string{r.ID + ": " + summaryOf(r), "Why: " + r.Reason, "Way out: " + r.WayOut, "Read from: " + r.Upstream} {
		text.WriteString(fold(paragraph, width) + "\n\n")
	}
	if r.Link != "" {
		text.WriteString("Source: " + r.Link + "\n\n")
	}
	if example.Old != nil {
		text.WriteString(rules.OldTitle(example) + ":\n")
		for line := range strings.Lines(string(example.Old)) {
			text.WriteString("      " + line)
		}
		text.WriteString("\n")
	}
	text.WriteString("Example:\n")
	number := 0
	for line := range strings.Lines(string(example.Text)) {
		number++
		fmt.Fprintf(&text, "%4d  %s", number, line)
	}
	outcome, err := check.Example(ctx, example)
	if err != nil {
		return err
	}
	text.WriteString("\nResult:\n")
	if err := report.Diff(&text, outcome, style); err != nil {
		return err
	}
	if err := report.Findings(&text, outcome, style); err != nil {
		return err
	}
	_, err = io.WriteString(call.Out, text.String())
	return err
}
