package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/rules"
)

// completionCommand leaves the scripts and their protocol to cobra, which kubectl's libraries link in anyway.
// The cobra commands are built only here, from the command table, and are never run.
func completionCommand() *command {
	return &command{
		name:      "completion",
		arguments: "bash|zsh|fish",
		summary:   "Print a script that completes commands, flags and rule IDs.",
		details:   "Load it from your shell's start-up file. bash needs the bash-completion package, and zsh needs compinit.",
		examples: `  source <(preadmit completion bash)
  preadmit completion fish > ~/.config/fish/completions/preadmit.fish`,
		define: func(*pflag.FlagSet) func(context.Context, invocation) error { return runCompletion },
	}
}

func runCompletion(_ context.Context, call invocation) error {
	root := completionTree()
	if len(call.args) > 1 && call.args[0] == cobra.ShellCompRequestCmd {
		root.SetArgs(call.args)
		root.SetOut(call.Out)
		root.SetErr(io.Discard)
		return root.Execute()
	}
	var script strings.Builder
	var err error
	switch strings.Join(call.args, " ") {
	case "bash":
		err = root.GenBashCompletionV2(&script, true)
	case "zsh":
		err = root.GenZshCompletion(&script)
	case "fish":
		err = root.GenFishCompletion(&script, true)
	default:
		err = errors.New("completion takes one argument: bash, zsh or fish")
	}
	if err != nil {
		return err
	}
	// The script's requests come back through this command.
	const request = " " + cobra.ShellCompRequestCmd + " "
	_, err = io.WriteString(call.Out, strings.ReplaceAll(script.String(), request, " completion --"+request))
	return err
}

func completionTree() *cobra.Command {
	root := describeForCompletion(filterCommand)
	root.Use = "preadmit"
	for _, c := range commands() {
		sub := describeForCompletion(c)
		root.AddCommand(sub)
		if c.name == "help" {
			root.SetHelpCommand(sub)
		}
	}
	return root
}

func describeForCompletion(c *command) *cobra.Command {
	described := &cobra.Command{Use: c.name, Short: c.summary, ValidArgsFunction: argumentCompletion(c)}
	described.Run = func(*cobra.Command, []string) {} // cobra offers only commands that it could run.
	flags := newFlagSet(c.name)
	c.define(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		placeholder, usage := pflag.UnquoteUsage(flag)
		// As a list of texts, a flag is offered again after it was given, and a wrong value does not stop the completion.
		described.Flags().StringArrayP(flag.Name, flag.Shorthand, nil, usage)
		copied := described.Flags().Lookup(flag.Name)
		copied.NoOptDefVal, copied.Hidden = flag.NoOptDefVal, flag.Hidden
		if complete := valueCompletion(flag, placeholder); complete != nil {
			_ = described.RegisterFlagCompletionFunc(flag.Name, complete) // The flag exists and has none yet.
		}
	})
	return described
}

// argumentCompletion returns nil for a command that takes paths.
func argumentCompletion(c *command) cobra.CompletionFunc {
	switch c.name {
	case "rules":
		return completeRules
	case "argocd":
		return completeWords("generate")
	case "completion":
		return completeWords("bash", "zsh", "fish")
	case "help":
		var names []string
		for _, listed := range commands() {
			names = append(names, listed.name)
		}
		return completeWords(names...)
	case filterCommand.name, "version":
		return cobra.NoFileCompletions
	}
	return nil
}

// valueCompletion returns nil for a flag that takes a path or free text.
func valueCompletion(flag *pflag.Flag, placeholder string) cobra.CompletionFunc {
	for _, key := range slices.Concat(config.Keys, config.RepositoryKeys) {
		if key.Flag == flag.Name && key.Choices != nil {
			return completeWords(key.Choices...)
		}
	}
	switch {
	case placeholder == "RULES":
		return completeRules
	case strings.Contains(placeholder, "|") && !strings.Contains(placeholder, "DIR"):
		return completeWords(strings.Split(placeholder, "|")...)
	case flag.NoOptDefVal != "":
		return completeWords("true", "false")
	}
	return nil
}

func completeWords(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

// completeRules completes the last ID of a comma-separated list.
func completeRules(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	var found []cobra.Completion
	for _, r := range rules.All {
		if strings.HasPrefix(earlier+r.ID, typed) {
			found = append(found, cobra.CompletionWithDesc(earlier+r.ID, r.Summary))
		}
	}
	return found, cobra.ShellCompDirectiveNoFileComp
}
