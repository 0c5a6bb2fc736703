// Package render turns a Helm chart, a kustomization, a directory, Jsonnet or a file into manifests,
// with the same objects as Argo CD's own source types.
//
// Start at [Render], which detects the kind of source and calls one of the packages helm, kustomize, directory and jsonnet.
// Package argosource turns an Application's source and the .argocd-source files into their options.
//
// A mistake in the rendered input is a *manifest.InputError. Any other error is one of the options or of the environment.
//
// Some state is global. While a kustomization is built, os.Stderr and the standard logger discard: see package kustomize.
// [RunWorker] records that this program can be its own worker, and [StopWorkers] ends those.
package render

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render/directory"
	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/input/render/helm/linked"
	"github.com/preadmit/preadmit/internal/input/render/jsonnet"
	"github.com/preadmit/preadmit/internal/input/render/kustomize"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/input/render/worker"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// Kind is a type of source.
type Kind string

// The kinds of source.
const (
	Chart         Kind = "chart"
	Kustomization Kind = "kustomization"
	Directory     Kind = "directory"
	File          Kind = "file"
	// Plugin is a source that names a plugin. It is not rendered here.
	Plugin Kind = "plugin"
)

// Detect tells what path is. As in Argo CD, a kustomization wins over a chart beside it.
func Detect(path string) (Kind, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !info.IsDir():
		return File, nil
	case hasFile(path, paths.KustomizationFiles...):
		return Kustomization, nil
	case hasFile(path, paths.ChartFile):
		return Chart, nil
	}
	return Directory, nil
}

// hasFile also counts a broken symlink, so that the renderer reports it.
func hasFile(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := os.Lstat(filepath.Join(dir, name))
		return err == nil && !info.IsDir()
	})
}

// Result is what a source renders to.
type Result struct {
	// Sources has one entry for each file of a directory, or one named after the path for anything else.
	// The objects of a Jsonnet file are named after the path too, and have the file as their template.
	Sources []manifest.Source
	// Transformers has each functionConfig of preadmit that a kustomization lists, a base's
	// before its overlay's. None was run: the caller applies them to the complete build.
	Transformers []kustomize.Transformer
	Notes        []finding.Note
	// The rest is known only of a render that is just judged.
	Unstable manifest.Unstable
	Values   []helm.GivenValues
	Slips    []deploy.Slip

	// hasStandIns says that a chart has drawn a value or read the clock, so that the text must not be applied.
	hasStandIns bool
}

// Render renders what is at path. It changes no file, except that without Downloads or Dependencies
// kustomize saves the charts it pulls. It is safe for concurrent use.
func Render(ctx context.Context, path string, options Options) (Result, error) {
	detected, err := Detect(path)
	if err != nil {
		return Result{}, err
	}
	if _, err := options.Root.Resolve(path); err != nil {
		return Result{}, err
	}
	areOptionsInput := options.SourceFiles == SourceFilesMerged
	if !areOptionsInput && detected != File {
		if areOptionsInput, err = options.addSourceFiles(path, detected); err != nil {
			return Result{}, err
		}
	}
	result, err := dispatchThroughCache(ctx, path, detected, options)
	if err == nil {
		return result, nil
	}
	if areOptionsInput {
		err = renderer.BlameInput(path, err)
	}
	return Result{}, err
}

// dispatchThroughCache lets a render that may be applied come from the cache too, if that shows it to draw nothing.
func dispatchThroughCache(ctx context.Context, path string, detected Kind, options Options) (Result, error) {
	if setup := options.HelmSetup; !setup.OnlyJudges && setup.Program == "" && options.Cache != nil {
		judged := options
		judged.HelmSetup.OnlyJudges = true
		if result, err := dispatch(ctx, path, detected, judged); err != nil || !result.hasStandIns {
			return result, err
		}
	}
	return dispatch(ctx, path, detected, options)
}

func dispatch(ctx context.Context, path string, detected Kind, options Options) (Result, error) {
	env := options.env()
	named := func(data []byte) []manifest.Source { return []manifest.Source{{Name: path, Data: data}} }
	kind := cmp.Or(options.Kind, detected)
	switch {
	case kind == File && jsonnet.IsProgram(path):
		return interruptible(ctx, path, func() (Result, error) {
			text, err := jsonnet.Render(ctx, filepath.Dir(path), path, options.Jsonnet, env)
			return Result{Sources: named(text)}, err
		})
	case kind == File:
		source, err := manifest.ReadFile(path, env.MaxSize)
		source.IsAuthored = true
		return Result{Sources: []manifest.Source{source}}, err
	case kind == Chart && hasFile(path, paths.ChartFile):
		output, err := options.chart(path).Render(ctx)
		return Result{
			Sources: named(output.Manifests), Notes: output.Notes,
			Unstable: output.Unstable, Values: output.Values, Slips: output.Slips, hasStandIns: len(output.Called) > 0,
		}, err
	case kind == Kustomization && detected == Kustomization:
		return interruptible(ctx, path, func() (Result, error) {
			output, err := kustomize.Build(ctx, path, options.Kustomize, env)
			return Result{
				Sources: named(output.Manifests), Transformers: output.Transformers, Notes: output.Notes,
				Unstable: output.Unstable, Slips: output.Slips, hasStandIns: len(output.Called) > 0,
			}, err
		})
	case kind == Directory && detected != File:
		folder := directory.Folder{Dir: path, Env: env, Options: options.Directory, Jsonnet: options.Jsonnet}
		folder.FailsOnOtherJSON = options.SourceFiles == SourceFilesMerged
		return interruptible(ctx, path, func() (Result, error) {
			sources, err := folder.Read(ctx)
			return Result{Sources: sources}, err
		})
	}
	return Result{}, renderer.BadOption("there are options for a %s, but %q is a %s", kind, path, detected)
}

// MayDeclare guesses whether the chart in dir renders CRDs or Argo CD's own objects.
func MayDeclare(ctx context.Context, dir string, options Options) bool {
	return options.chart(dir).MayDeclare(ctx)
}

// interruptible runs library code that takes no context and may panic. It returns when ctx ends, though the work may go on.
func interruptible(ctx context.Context, path string, work func() (Result, error)) (Result, error) {
	var result Result
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = paths.Errorf(path, "rendering crashed on this input: %s", describePanic(cause))
			}
			done <- err
		}()
		result, err = work()
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return Result{}, renderer.Stopped(ctx)
	}
}

// describePanic redacts all but the runtime's own messages, since a library may panic with a value of the input.
func describePanic(cause any) string {
	if failure, ok := cause.(runtime.Error); ok {
		return failure.Error()
	}
	return redact.Parser(fmt.Errorf("%v", cause))
}

// RunWorker must be called first in main. Render starts this program again to keep Helm and Jsonnet within
// the limits, and to act as the Helm that kustomize runs. In such a process RunWorker does that work, and the caller exits with the code.
//
// A program that does not call it is never started again. Helm's and Jsonnet's time and memory are then not bounded,
// and kustomize runs the helm program.
func RunWorker(args []string) (exitCode int, ran bool) {
	worker.SetAvailable(true)
	switch {
	case args[0] == jsonnet.Task.Name:
		return jsonnet.Task.Serve(), true
	case args[0] == linked.Task.Name:
		return linked.Task.Serve(), true
	case kustomize.IsHelmProxy(args[0]):
		return kustomize.ServeAsHelm(args), true
	}
	return 0, false
}

// StopWorkers frees the memory of the workers that wait for more work. Call it before the program ends, too.
func StopWorkers() { worker.StopAll() }
