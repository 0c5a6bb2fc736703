// Package render turns a Helm chart, a kustomization, a directory or a file into manifests,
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

	Helm      HelmOptions
	Kustomize KustomizeOptions
	Directory DirectoryOptions
}

// ImpliedKind returns the kind that has options set, or "" if none has. In Argo CD, too,
// a helm, kustomize or directory block overrules detection.
func (o Options) ImpliedKind() (Kind, error) {
	// These two are settings of the whole installation in Argo CD, and say nothing of one source.
	o.Kustomize.EnableHelm, o.Kustomize.LoadRestrictor = false, ""
	var kinds []Kind
	for kind, options := range map[Kind]reflect.Value{
		Chart:         reflect.ValueOf(o.Helm),
		Kustomization: reflect.ValueOf(o.Kustomize),
		Directory:     reflect.ValueOf(o.Directory),
	} {
		if !options.IsZero() {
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
	return "", fmt.Errorf("there are options for a %s and for a %s, but a source is only one of them", kinds[0], kinds[1])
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
	Sources []manifest.Source
	// Transformers has each functionConfig of preadmit that a kustomization lists, a base's
	// before its overlay's. None was run: the caller applies them to the whole build.
	Transformers []Transformer
}

// Render renders what is at path. It changes no file, except that kustomize saves the charts
// it pulls. It is safe for concurrent use.
func Render(ctx context.Context, path string, options Options) (Result, error) {
	detected, err := Detect(path)
	if err != nil {
		return Result{}, err
	}
	if _, err := options.Root.Resolve(path); err != nil {
		return Result{}, err
	}
	options.MaxSize = cmp.Or(options.MaxSize, manifest.DefaultMaxSize)
	kind := cmp.Or(options.Kind, detected)
	switch {
	case kind == File:
		return resultOf(readFile(path, options.MaxSize))
	case kind == Chart && holds(path, chartFile):
		return resultOf(renderChart(ctx, path, options))
	case kind == Kustomization && detected == Kustomization:
		return interruptible(ctx, path, func() (Result, error) { return buildKustomization(ctx, path, options) })
	case kind == Directory && detected != File:
		return interruptible(ctx, path, func() (Result, error) { return resultOf(readDirectory(ctx, path, options)) })
	}
	return Result{}, fmt.Errorf("there are options for a %s, but %q is a %s", kind, path, detected)
}

func resultOf(sources []manifest.Source, err error) (Result, error) {
	return Result{Sources: sources}, err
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
	return parserVocabulary().redact(fmt.Sprint(cause))
}

func stopped(ctx context.Context) error {
	return fmt.Errorf("rendering was stopped: %w", context.Cause(ctx))
}

func inputError(path, format string, args ...any) error {
	return &manifest.InputError{Position: manifest.Position{File: path}, Reason: fmt.Sprintf(format, args...)}
}
