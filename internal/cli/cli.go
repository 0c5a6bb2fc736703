// Package cli holds the commands of the preadmit program, a file each.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

const (
	exitInput = 1
	exitCall  = 2
)

// Streams are a program's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// invocation is what a command runs with.
type invocation struct {
	Streams
	// args are the arguments that are not flags.
	args        []string
	environment []string
}

// command is one subcommand.
type command struct {
	name string
	// arguments follows the name in the usage line.
	arguments string
	// summary is one line; details and examples complete the help.
	summary, details, examples string
	// define declares the flags, and returns the function that runs with their values.
	define func(flags *pflag.FlagSet) func(ctx context.Context, call invocation) error
}

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit %d", int(e)) }

// Run runs the program and returns its exit code.
func Run(args, environment []string, streams Streams) int {
	ctx, stop := cancelOnSignal()
	defer stop()
	defer render.StopWorkers()
	err := dispatch(ctx, invocation{Streams: streams, args: args, environment: environment})
	if ctx.Err() != nil && err != nil {
		err = context.Cause(ctx)
	}
	var code exitCode
	switch {
	case err == nil:
		return 0
	case errors.As(err, &code):
		return int(code)
	case errors.Is(err, pipeline.ErrRefused):
		return exitInput
	}
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(streams.Err, "preadmit:", report.Plain(strings.TrimRight(line, "\r\n")))
	}
	if input := (*manifest.InputError)(nil); errors.As(err, &input) {
		return exitInput
	}
	return exitCall
}

func dispatch(ctx context.Context, call invocation) error {
	chosen := filterCommand
	if slices.Equal(call.args, []string{"--version"}) {
		call.args = []string{versionCommand.name}
	}
	if len(call.args) > 0 && !strings.HasPrefix(call.args[0], "-") {
		var err error
		if chosen, err = findCommand(call.args[0]); err != nil {
			return err
		}
		call.args = call.args[1:]
	}
	flags := newFlagSet(chosen.name)
	run := chosen.define(flags)
	if err := checkDashes(call.args, flags); err != nil {
		return err
	}
	if err := flags.Parse(call.args); errors.Is(err, pflag.ErrHelp) {
		return printHelp(call.Out, chosen)
	} else if err != nil {
		return explainFlagError(err, chosen, flags)
	}
	call.args = flags.Args()
	return run(ctx, call)
}

func findCommand(name string) (*command, error) {
	var names []string
	for _, c := range commands() {
		if c.name == name {
			return c, nil
		}
		names = append(names, c.name)
	}
	if _, err := os.Stat(name); err == nil {
		return nil, fmt.Errorf("%q is a path, not a command; put check, diff, fix or render before it", name)
	}
	return nil, fmt.Errorf("unknown command %q%s", name, cmp.Or(suggest.Hint(name, names), "; the commands are "+strings.Join(names, ", ")))
}

// getenv returns a variable of the invocation's environment, or "".
func (call invocation) getenv(name string) string {
	for _, variable := range slices.Backward(call.environment) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// isTerminal takes one of the Streams.
func isTerminal[Stream any](stream Stream) bool {
	file, isFile := any(stream).(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}
