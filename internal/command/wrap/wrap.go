// Package wrap stands in for helm or kustomize, and normalizes what it renders.
package wrap

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/lib/program"
	"github.com/preadmit/preadmit/internal/manifest"
)

// maxDepth is more than any real chain, such as kustomize running helm running a Helm plugin.
const maxDepth = 8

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

// Run runs a program with its arguments. If the program fails, the error is a *program.ExitError.
func (w Wrapper) Run(ctx context.Context, args []string) (Output, error) {
	depth, _ := strconv.Atoi(w.Getenv(helm.WrappedVariable))
	if depth >= maxDepth {
		return Output{}, fmt.Errorf("%q leads back to the wrapper; give the real program's full path", args[0])
	}
	command := program.Command{
		Name: args[0], Args: args[1:], Stdin: w.In, Stderr: w.Err, Foreground: true,
		Env: append(slices.Clip(w.Environment), helm.WrappedVariable+"="+strconv.Itoa(depth+1)),
	}
	// A nested call is not normalized. What a wrapped kustomize gets from helm, say, still lacks its patches and namespace.
	wrapped := parseWrapped(args, w.Getenv)
	if depth > 0 || !wrapped.renders {
		return Output{}, command.Run(ctx, w.Out)
	}
	settings, unusable, err := w.settings(wrapped)
	if err != nil {
		return Output{}, err
	}
	var source manifest.Source
	err = command.Stream(ctx, func(stdout io.Reader) (err error) {
		source, err = manifest.Read("", stdout, settings.SizeLimit())
		return err
	})
	if err != nil {
		return Output{}, err
	}
	if unusable == nil {
		app := deploy.App{Sources: []manifest.Source{source}, Settings: settings, GatesSync: true}
		text, records, err := pipeline.Filter(ctx, app, config.Config{})
		if err == nil || settings.OnError != config.Warn || ctx.Err() != nil {
			return Output{Text: text, Records: records}, err
		}
		unusable = err
	}
	// Without the wrapper, the caller would have got this text and judged it by itself.
	return Output{Text: manifest.Text{source.Data}, Untouched: unusable}, nil
}

// settings returns an error in the app's own config as unusable if onError is warn, and otherwise as err.
func (w Wrapper) settings(wrapped wrappedCall) (settings config.Config, unusable, err error) {
	admin, err := w.Admin()
	if err != nil {
		return settings, nil, err
	}
	source := input.Source{Defaults: config.Config{OnError: config.Warn}.Merge(admin), Overrides: wrapped.settings.Merge(w.Overrides)}
	settings = source.Settings()
	checker := pipeline.New()
	if err := checker.CheckSettings(settings); err != nil {
		return settings, nil, err
	}
	dirs := []string{"."}
	if !paths.IsWorkingDirectory(wrapped.dir) {
		dirs = append(dirs, wrapped.dir)
	}
	for _, dir := range dirs {
		// In a repo-server an app's author writes these files, so they are untrusted.
		source.Options.Root = repositoryOf(dir)
		unusable = source.AddConfigOf(dir)
		if unusable == nil {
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
func repositoryOf(dir string) paths.Root {
	absolute, _ := filepath.Abs(dir) // Without a working directory, nothing can be read below.
	if top, found := paths.RepositoryOf(absolute); found {
		return paths.Root(top)
	}
	return paths.Root(dir)
}
