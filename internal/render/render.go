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
	// OnTransformer receives each functionConfig of preadmit that a kustomization lists, a base's
	// before its overlay's. None is run: the caller applies them to the whole build.
	OnTransformer func(Transformer)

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

// Render returns one source for each file of a directory, or one named path for anything else.
// It changes no file, except that kustomize saves the charts it pulls. It is safe for concurrent use.
func Render(ctx context.Context, path string, options Options) ([]manifest.Source, error) {
	detected, err := Detect(path)
	if err != nil {
		return nil, err
	}
	if _, err := options.Root.Resolve(path); err != nil {
		return nil, err
	}
	options.MaxSize = cmp.Or(options.MaxSize, manifest.DefaultMaxSize)
	kind := cmp.Or(options.Kind, detected)
	switch {
	case kind == File:
		return readFile(path, options.MaxSize)
	case kind == Chart && holds(path, chartFile):
		return renderChart(ctx, path, options)
	case kind == Kustomization && detected == Kustomization:
		return abandonable(ctx, path, func() ([]manifest.Source, error) { return buildKustomization(ctx, path, options) })
	case kind == Directory && detected != File:
		return abandonable(ctx, path, func() ([]manifest.Source, error) { return readDirectory(ctx, path, options) })
	}
	return nil, fmt.Errorf("there are options for a %s, but %q is a %s", kind, path, detected)
}

// abandonable runs library code that heeds no context and may panic.
func abandonable(ctx context.Context, path string, work func() ([]manifest.Source, error)) ([]manifest.Source, error) {
	var sources []manifest.Source
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = inputError(path, "rendering crashed on this input: %s", redact(fmt.Sprint(cause)))
			}
			done <- err
		}()
		sources, err = work()
	}()
	select {
	case err := <-done:
		return sources, err
	case <-ctx.Done():
		return nil, stopped(ctx)
	}
}

func stopped(ctx context.Context) error {
	return fmt.Errorf("rendering was stopped: %w", context.Cause(ctx))
}

func inputError(path, format string, args ...any) error {
	return &manifest.InputError{Position: manifest.Position{File: path}, Reason: fmt.Sprintf(format, args...)}
}
