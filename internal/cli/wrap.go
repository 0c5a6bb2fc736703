package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/command/wrap"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/report"
)

var wrapCommand = &command{
	name:      "wrap",
	arguments: "[flags] -- PROGRAM [ARGUMENT...]",
	summary:   "Run helm or kustomize, and normalize what it renders.",
	details: `The output of "helm template" and "kustomize build" is normalized, with the namespace and version
that their arguments name. Every other call passes through with its streams and exit code.
Since a wrapper reaches every app, --on-error defaults to warn here.`,
	examples: `  preadmit wrap -- helm template shop ./chart --namespace shop
  preadmit wrap --on-error fail -- kustomize build overlays/prod`,
	define: func(flags *pflag.FlagSet) func(context.Context, invocation) error {
		settings := defineSettings(flags)
		flags.Lookup("config").Usage = adminConfigHelp
		flags.Lookup("on-error").Usage = "whether an error in an object stops the run (default warn)"
		flags.SetInterspersed(false)
		return func(ctx context.Context, call invocation) error { return runWrapped(ctx, call, settings) }
	},
}

func runWrapped(ctx context.Context, call invocation, flags *settingFlags) error {
	if len(call.args) == 0 {
		return errors.New("wrap needs a program to run, as in: preadmit wrap -- helm template ./chart")
	}
	wrapper := wrap.Wrapper{
		Admin: func() (config.Config, error) { return call.adminSettings(flags.file) }, Overrides: flags.given,
		Environment: call.environment, Getenv: call.getenv, In: call.In, Out: call.Out, Err: call.Err,
	}
	output, err := wrapper.Run(ctx, call.args)
	if output.Untouched != nil {
		fmt.Fprintln(call.Err, "warning: the output is passed on as it is:", report.Plain(output.Untouched.Error()))
	}
	return call.emit(output.Text, output.Records, passExit(err))
}

// passExit turns a program's failure into the same exit code, or a shell's for a signal.
func passExit(err error) error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitCode(128 + int(status.Signal()))
	}
	return exitCode(exit.ExitCode())
}
