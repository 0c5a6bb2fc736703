// Package render turns a Helm chart, a kustomization, a directory, Jsonnet or a file into manifests,
// with the same objects as Argo CD's own source types.
//
// A fault of the rendered input is a *manifest.InputError. Any other error is a fault of the
// options or of the environment.
package render

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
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

// Options says how to render. Those for other kinds than the source's own are ignored.
type Options struct {
	// Kind is detected when empty.
	Kind Kind
	// Namespace is Helm's release namespace, "default" when empty.
	Namespace string
	// KubeVersion and APIVersions are Helm's .Capabilities.
	KubeVersion string
	APIVersions []string
	// MaxSize bounds what is read and what is rendered; 0 means manifest.DefaultMaxSize.
	MaxSize int64
	// Root, when set, holds an untrusted source, which may then read nothing outside it.
	Root Root
	// Downloads, when set, is the only way to the network, and no file of the source is then written.
	Downloads Downloads
	// Dependencies, when set without Downloads, fetches only the dependencies of charts.
	Dependencies Downloads
	// Cache, when set, keeps the renders of charts.
	Cache *Cache
	// Twice renders a chart a second time if its templates can draw random values or read the clock.
	Twice bool
	// Variables are the build variables that are known, for the .argocd-source files.
	Variables   Variables
	SourceFiles SourceFiles

	Helm      HelmOptions
	Kustomize KustomizeOptions
	Directory DirectoryOptions
	Jsonnet   JsonnetOptions

	// isNative says that Argo CD itself would render the source, and not the plugin.
	isNative bool
}

// ImpliedKind returns the kind that has options set, or "" if none has. In Argo CD, too,
// a helm, kustomize or directory block overrules detection.
func (o Options) ImpliedKind() (Kind, error) {
	// These two are settings of the whole installation in Argo CD, and say nothing of one source.
	o.Kustomize.EnableHelm, o.Kustomize.LoadRestrictor = false, ""
	return onlyKind(map[Kind]bool{
		Chart:         !reflect.ValueOf(o.Helm).IsZero(),
		Kustomization: !reflect.ValueOf(o.Kustomize).IsZero(),
		Directory:     !reflect.ValueOf(o.Directory).IsZero(),
	})
}

func onlyKind(stated map[Kind]bool) (Kind, error) {
	var kinds []Kind
	for kind, isStated := range stated {
		if isStated {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	switch len(kinds) {
	case 0:
		return "", nil
	case 1:
		return kinds[0], nil
	}
	return "", badOption("there are options for a %s and for a %s, but a source is only one of them", kinds[0], kinds[1])
}

// Detect tells what path is. As in Argo CD, a kustomization wins over a chart beside it.
func Detect(path string) (Kind, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !info.IsDir():
		return File, nil
	case holds(path, konfig.RecognizedKustomizationFileNames()...):
		return Kustomization, nil
	case holds(path, chartFile):
		return Chart, nil
	}
	return Directory, nil
}

func holds(dir string, names ...string) bool {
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
	// before its overlay's. None was run: the caller applies them to the whole build.
	Transformers []Transformer
	Notes        []finding.Note
	// Second is the second render, if [Options.Twice] led to one.
	Second []manifest.Source
}

// Render renders what is at path. It changes no file, except that without Downloads kustomize
// saves the charts it pulls. It is safe for concurrent use.
func Render(ctx context.Context, path string, options Options) (Result, error) {
	detected, err := Detect(path)
	if err != nil {
		return Result{}, err
	}
	if _, err := options.Root.Resolve(path); err != nil {
		return Result{}, err
	}
	options.MaxSize = cmp.Or(options.MaxSize, manifest.DefaultMaxSize)
	fromInput := options.SourceFiles == SourceFilesMerged
	if !fromInput && detected != File {
		if options, fromInput, err = options.withSourceFiles(path, detected); err != nil {
			return Result{}, err
		}
	}
	result, err := renderKind(ctx, path, detected, options)
	if fromInput {
		err = blameInput(path, err)
	}
	return result, err
}

func renderKind(ctx context.Context, path string, detected Kind, options Options) (Result, error) {
	kind := cmp.Or(options.Kind, detected)
	switch {
	case kind == File && filepath.Ext(path) == jsonnetExtension:
		return interruptible(ctx, path, func() (Result, error) {
			text, err := renderJsonnet(ctx, filepath.Dir(path), path, options)
			return resultOf([]manifest.Source{{Name: path, Data: text}}, err)
		})
	case kind == File:
		source, err := manifest.ReadFile(path, options.MaxSize)
		source.IsAuthored = true
		return resultOf([]manifest.Source{source}, err)
	case kind == Chart && holds(path, chartFile):
		return renderChart(ctx, path, options)
	case kind == Kustomization && detected == Kustomization:
		return interruptible(ctx, path, func() (Result, error) { return buildKustomization(ctx, path, options) })
	case kind == Directory && detected != File:
		return interruptible(ctx, path, func() (Result, error) { return resultOf(readDirectory(ctx, path, options)) })
	}
	return Result{}, badOption("there are options for a %s, but %q is a %s", kind, path, detected)
}

func resultOf(sources []manifest.Source, err error) (Result, error) {
	if err != nil {
		return Result{}, err
	}
	return Result{Sources: sources}, nil
}

// interruptible runs library code that heeds no context and may panic. It returns when ctx ends, though the work may go on.
func interruptible(ctx context.Context, path string, work func() (Result, error)) (Result, error) {
	var result Result
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = inputError(path, "rendering crashed on this input: %s", describePanic(cause))
			}
			done <- err
		}()
		result, err = work()
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return Result{}, stopped(ctx)
	}
}

// describePanic trusts only the runtime's own text to hold no value.
func describePanic(cause any) string {
	if failure, ok := cause.(runtime.Error); ok {
		return failure.Error()
	}
	return redactParser(fmt.Errorf("%v", cause))
}
