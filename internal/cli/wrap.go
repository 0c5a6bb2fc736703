package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/pipeline"
	"github.com/preadmit/preadmit/internal/render"
	"github.com/preadmit/preadmit/internal/report"
	"github.com/preadmit/preadmit/internal/rules"
)

// maxWrapDepth is more than any real chain, such as kustomize running helm running a Helm plugin.
const maxWrapDepth = 8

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
		return func(ctx context.Context, call invocation) error { return wrap(ctx, call, settings) }
	},
}

func wrap(ctx context.Context, call invocation, flags *settingFlags) error {
	if len(call.args) == 0 {
		return errors.New("wrap needs a program to run, as in: preadmit wrap -- helm template ./chart")
	}
	depth, _ := strconv.Atoi(call.getenv(render.WrappedVariable))
	if depth >= maxWrapDepth {
		return fmt.Errorf("%q leads back to the wrapper; give the real program's full path", call.args[0])
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(running, call.args[0], call.args[1:]...)
	cmd.Stdin, cmd.Stderr = call.In, call.Err
	cmd.Env = append(slices.Clip(call.environment), render.WrappedVariable+"="+strconv.Itoa(depth+1))
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, grace/2

	// What a wrapped kustomize gets from helm is not final: its patches and namespace are still to come.
	wrapped := parseWrapped(call.args, call.getenv)
	if depth > 0 || !wrapped.renders {
		cmd.Stdout = call.Out
		return passExit(cmd.Run())
	}
	settings, unusable, err := wrapSettings(call, flags, wrapped)
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	source, err := manifest.Read("", stdout, settings.SizeLimit())
	if err != nil {
		stop()
		_ = cmd.Wait()
		return err
	}
	if err := cmd.Wait(); err != nil {
		return passExit(err)
	}
	if unusable == nil {
		text, records, err := pipeline.Function(ctx, rules.Host{InArgoCD: true}, source, settings, config.Config{})
		if err == nil || settings.OnError != config.Warn || ctx.Err() != nil {
			return call.emit(text, records, err)
		}
		unusable = err
	}
	// Without the wrapper, the caller would have got this text and judged it by itself.
	fmt.Fprintln(call.Err, "warning: the output is passed on as it is:", report.Plain(unusable.Error()))
	return call.emit(manifest.Text{source.Data}, nil, nil)
}

// wrapSettings returns a fault in the app's own config as unusable, unless errors are to stop the run.
func wrapSettings(call invocation, flags *settingFlags, wrapped wrappedCall) (settings config.Config, unusable, err error) {
	admin, err := call.adminSettings(flags.file)
	if err != nil {
		return settings, nil, err
	}
	source := app{below: config.Config{OnError: config.Warn}.Merge(admin), above: wrapped.settings.Merge(flags.given)}
	settings = source.below.Merge(source.above)
	if _, err := pipeline.New(settings); err != nil {
		return settings, nil, err
	}
	dirs := []string{"."}
	if !isWorkingDirectory(wrapped.dir) {
		dirs = append(dirs, wrapped.dir)
	}
	for _, dir := range dirs {
		// In a repo-server these files are written by an app's author.
		source.options.Root = repositoryOf(dir)
		if unusable = source.addConfigOf(dir); unusable == nil {
			_, unusable = pipeline.New(source.below)
		}
		if unusable == nil {
			continue
		}
		if file := filepath.Join(dir, config.DefaultFile); !strings.Contains(unusable.Error(), file) {
			unusable = fmt.Errorf("%s: %w", file, unusable)
		}
		if settings.OnError != config.Warn {
			return settings, nil, unusable
		}
		return settings, unusable, nil
	}
	return source.below.Merge(source.above), nil, nil
}

// repositoryOf returns the Git checkout around dir, or else dir.
func repositoryOf(dir string) render.Root {
	above, err := filepath.Abs(dir)
	for ; err == nil && above != filepath.Dir(above); above = filepath.Dir(above) {
		if _, err := os.Lstat(filepath.Join(above, ".git")); err == nil {
			return render.Root(above)
		}
	}
	return render.Root(dir)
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
