// Package wrap stands in for helm or kustomize, and normalizes what it renders.
package wrap

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

const (
	// maxDepth is more than any real chain, such as kustomize running helm running a Helm plugin.
	maxDepth = 8
	// grace is how long a program has to end once it is told to.
	grace = 1500 * time.Millisecond
)

// Wrapper runs a program with these streams and this environment.
type Wrapper struct {
	// Admin loads the admin's settings. Only a call that renders needs them.
	Admin       func() (config.Config, error)
	Overrides   config.Config
	Environment []string
	Getenv      func(name string) string
	In          io.Reader
	Out, Err    io.Writer
}

// Output is what a call rendered. It is empty for a call that wrote to Out by itself.
type Output struct {
	Text    manifest.Text
	Records []finding.Record
	// Untouched, if set, is why Text is the program's own.
	Untouched error
}

// Run runs a program with its arguments. If the program fails, the error is an *exec.ExitError.
func (w Wrapper) Run(ctx context.Context, args []string) (Output, error) {
	depth, _ := strconv.Atoi(w.Getenv(render.WrappedVariable))
	if depth >= maxDepth {
		return Output{}, fmt.Errorf("%q leads back to the wrapper; give the real program's full path", args[0])
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(running, args[0], args[1:]...)
	cmd.Stdin, cmd.Stderr = w.In, w.Err
	cmd.Env = append(slices.Clip(w.Environment), render.WrappedVariable+"="+strconv.Itoa(depth+1))
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, grace

	// What a wrapped kustomize gets from helm is not final: its patches and namespace are still to come.
	wrapped := parseWrapped(args, w.Getenv)
	if depth > 0 || !wrapped.renders {
		cmd.Stdout = w.Out
		return Output{}, cmd.Run()
	}
	settings, unusable, err := w.settings(wrapped)
	if err != nil {
		return Output{}, err
	}
	source, err := capture(cmd, stop, settings.SizeLimit())
	if err != nil {
		return Output{}, err
	}
	if unusable == nil {
		text, records, err := pipeline.Function(ctx, rule.Host{InArgoCD: true}, source, settings, config.Config{})
		if err == nil || settings.OnError != config.Warn || ctx.Err() != nil {
			return Output{Text: text, Records: records}, err
		}
		unusable = err
	}
	// Without the wrapper, the caller would have got this text and judged it by itself.
	return Output{Text: manifest.Text{source.Data}, Untouched: unusable}, nil
}

func capture(cmd *exec.Cmd, stop func(), limit int64) (manifest.Source, error) {
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return manifest.Source{}, err
	}
	source, err := manifest.Read("", stdout, limit)
	if err != nil {
		stop()
	}
	return source, cmp.Or(err, cmd.Wait())
}

// settings returns an error in the app's own config as unusable, unless errors are to stop the run.
func (w Wrapper) settings(wrapped wrappedCall) (settings config.Config, unusable, err error) {
	admin, err := w.Admin()
	if err != nil {
		return settings, nil, err
	}
	source := app.App{Defaults: config.Config{OnError: config.Warn}.Merge(admin), Overrides: wrapped.settings.Merge(w.Overrides)}
	settings, checker := source.Settings(), pipeline.New()
	if err := checker.CheckSettings(settings); err != nil {
		return settings, nil, err
	}
	dirs := []string{"."}
	if !paths.IsWorkingDirectory(wrapped.dir) {
		dirs = append(dirs, wrapped.dir)
	}
	for _, dir := range dirs {
		// In a repo-server these files are written by an app's author.
		source.Options.Root = repositoryOf(dir)
		if unusable = source.AddConfigOf(dir); unusable == nil {
			unusable = checker.CheckSettings(source.Settings())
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
	return source.Settings(), nil, nil
}

// repositoryOf returns the Git checkout around dir, or else dir.
func repositoryOf(dir string) render.Root {
	absolute, _ := filepath.Abs(dir) // Without a working directory, nothing can be read below.
	for above := range paths.Upwards(absolute) {
		if paths.IsRepository(above) {
			return render.Root(above)
		}
	}
	return render.Root(dir)
}
