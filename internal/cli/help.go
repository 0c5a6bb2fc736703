package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/lib/suggest"
)

func helpCommand() *command {
	return &command{
		name:      "help",
		arguments: "[COMMAND]",
		summary:   "Show the flags of a command, with examples.",
		details:   "preadmit COMMAND --help does the same.",
		examples:  "  preadmit help check",
		define: func(*pflag.FlagSet) func(context.Context, invocation) error {
			return func(_ context.Context, call invocation) error {
				if len(call.args) == 0 {
					return printHelp(call.Out, filterCommand)
				}
				chosen, err := findCommand(call.args[0])
				if err != nil {
					return err
				}
				return printHelp(call.Out, chosen)
			}
		},
	}
}

func printHelp(w io.Writer, c *command) error {
	var text strings.Builder
	width := helpWidth(w)
	fmt.Fprintf(&text, "%s\n\nUsage:\n  %s\n", fold(c.summary, width), strings.Join(strings.Fields("preadmit "+c.name+" "+c.arguments), " "))
	if c == filterCommand {
		text.WriteString("  preadmit COMMAND [flags] [ARGUMENT...]\n\nCommands:\n")
		for _, listed := range commands() {
			fmt.Fprintf(&text, "  %-10s %s\n", listed.name, listed.summary)
		}
	}
	for paragraph := range strings.SplitSeq(c.details, "\n\n") {
		text.WriteString("\n" + fold(paragraph, width) + "\n")
	}
	fmt.Fprintf(&text, "\nExamples:\n%s\n", c.examples)
	for _, group := range flagGroups(c) {
		if group.HasFlags() {
			fmt.Fprintf(&text, "\n%s:\n", group.Name())
			group.VisitAll(func(flag *pflag.Flag) { text.WriteString(flagHelp(flag, width)) })
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// flagGroups parts a command's own flags from those that many commands share.
func flagGroups(c *command) []*pflag.FlagSet {
	all, own, settings, rendering := newFlagSet(""), newFlagSet("Flags"), newFlagSet("Settings"), newFlagSet("Rendering")
	sharedSettings, sharedRendering := newFlagSet(""), newFlagSet("")
	c.define(all)
	defineSettings(sharedSettings)
	defineRenderFlags(sharedRendering)
	all.VisitAll(func(flag *pflag.Flag) {
		switch {
		case flag.Hidden:
		case sharedSettings.Lookup(flag.Name) != nil && all.Lookup("only") != nil:
			settings.AddFlag(flag)
		case sharedRendering.Lookup(flag.Name) != nil:
			rendering.AddFlag(flag)
		default:
			own.AddFlag(flag)
		}
	})
	return []*pflag.FlagSet{own, settings, rendering}
}

func newFlagSet(name string) *pflag.FlagSet {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SortFlags, flags.Usage = false, func() {}
	return flags
}

// flagHelp gives a long flag a line of its own, where pflag would push all the other descriptions to the right.
func flagHelp(flag *pflag.Flag, width int) string {
	const column = 30
	placeholder, usage := pflag.UnquoteUsage(flag)
	if !slices.Contains([]string{"", "false", "[]", "0", "0s"}, flag.DefValue) {
		usage += " (default " + flag.DefValue + ")"
	}
	name := "      --" + flag.Name + " " + placeholder
	if flag.Shorthand != "" {
		name = "  -" + flag.Shorthand + "," + name[5:]
	}
	margin := "\n" + strings.Repeat(" ", column)
	name = strings.TrimRight(name, " ")
	if len(name) > column-2 {
		name += margin
	}
	return fmt.Sprintf("%-*s%s\n", column, name, strings.ReplaceAll(fold(usage, width-column), "\n", margin))
}

func helpWidth(w io.Writer) int {
	const narrowest, widest = 60, 100
	return min(max(cmp.Or(widthOf(w), widest), narrowest), widest)
}

// fold breaks a paragraph into lines of at most width bytes.
func fold(paragraph string, width int) string {
	var lines []string
	for word := range strings.FieldsSeq(paragraph) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}

// checkDashes catches -fail-on, which pflag would read as -f with the value ail-on.
func checkDashes(args []string, flags *pflag.FlagSet) error {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		if name, _, _ := strings.Cut(arg, "="); len(name) > 2 && name[0] == '-' && flags.Lookup(name[1:]) != nil {
			return fmt.Errorf("unknown flag: %s; did you mean -%s?", name, name)
		}
	}
	return nil
}

// explainFlagError adds the flag that was probably meant, or else where to find the flags.
func explainFlagError(err error, c *command, flags *pflag.FlagSet) error {
	unknown, isUnknown := errors.AsType[*pflag.NotExistError](err)
	if !isUnknown {
		return err
	}
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	typed := cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName())
	if meant := cmp.Or(suggest.Closest(typed, names), completion(typed, names)); meant != "" {
		return fmt.Errorf("%w; did you mean --%s?", err, meant)
	}
	return fmt.Errorf("%w; %s lists the flags", err, strings.TrimSpace("preadmit help "+c.name))
}

// completion returns the first of the names that starts with typed.
func completion(typed string, names []string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, typed) }); i >= 0 && len(typed) > 2 {
		return names[i]
	}
	return ""
}
