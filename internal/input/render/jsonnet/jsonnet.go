// Package jsonnet evaluates Jsonnet files into manifests. Each file is evaluated in a worker, which bounds its time and memory.
package jsonnet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	gojsonnet "github.com/google/go-jsonnet"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/input/render/worker"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// Options are those of the jsonnet block of an Argo CD directory source.
type Options struct {
	// Of the variables with one name, the last wins.
	ExtVars, TLAs []Variable
	// Libs are folders to import from; the last wins. They start at the working directory, or under a Root at the source.
	Libs []string
}

// Variable is an external variable or a top-level argument.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Code says that Value is Jsonnet rather than a string.
	Code bool `json:"code,omitempty"`
}

// IsProgram reports whether path is named as a Jsonnet program, and not as a library.
func IsProgram(path string) bool { return filepath.Ext(path) == ".jsonnet" }

// Task evaluates one file into JSON.
var Task = worker.Task[job, evaluation]{Name: "preadmit-jsonnet", Run: job.run}

// maxMemory is what one file may take.
const maxMemory = 2 << 30

// evaluation is the result of a Task.
type evaluation struct {
	JSON  string
	Trail renderer.Trail
}

// job is the request for a Task.
type job struct {
	File string
	// Options has the source's folder as the first of its Libs.
	Options Options
	Root    paths.Root
	MaxSize int64
}

// Render returns as YAML the objects of a file of the source in dir.
// Each gets a "# Source:" comment with the file's path from dir, since the lines of the YAML are not those of the file.
func Render(ctx context.Context, dir, file string, options Options, env renderer.Env) ([]byte, error) {
	start := "."
	if env.Root != "" {
		start = dir
	}
	libs := []string{dir}
	for _, lib := range options.Libs {
		lib = paths.From(start, lib)
		if _, err := env.Root.Resolve(lib); err != nil {
			return nil, err
		}
		libs = append(libs, lib)
	}
	options.Libs = libs
	request := job{File: file, Options: options, Root: env.Root, MaxSize: env.MaxSize}
	output, err := renderer.Cached(ctx, env, request.digest(), func(trail *renderer.Trail) (string, error) {
		result, err := Task.Call(ctx, request, maxMemory)
		trail.Questions, trail.Answers, trail.IsSpoiled = result.Trail.Questions, result.Trail.Answers, trail.IsSpoiled || result.Trail.IsSpoiled
		return result.JSON, err
	})
	if died, ok := errors.AsType[*worker.DiedError](err); ok {
		return nil, paths.Errorf(file, "Jsonnet %s", died)
	}
	if err != nil {
		return nil, err
	}
	return toManifests(dir, file, output)
}

// digest spells paths from the root, so that two checkouts share a render.
func (j job) digest() cache.Digest {
	portable := func(path string) string {
		absolute, _ := filepath.Abs(path) // Reading it reports the error.
		return renderer.Portable(j.Root, absolute)
	}
	digest := cache.DigestOf("jsonnet", portable(j.File), fmt.Sprintf("%#v %#v", j.Options.ExtVars, j.Options.TLAs))
	for _, lib := range j.Options.Libs {
		digest = digest.With(portable(lib))
	}
	return digest
}

func toManifests(dir, file, output string) ([]byte, error) {
	name, _ := filepath.Rel(dir, file) // It was found there.
	var value any
	if err := kubejson.Unmarshal([]byte(output), &value); err != nil {
		return nil, paths.Errorf(file, "%s", redact.Parser(err))
	}
	items, isArray := value.([]any)
	if !isArray {
		items = []any{value}
	}
	var text []byte
	for _, item := range items {
		// An if with no else gives null.
		if item == nil {
			continue
		}
		if object, _ := item.(map[string]any); object["kind"] == nil {
			return nil, paths.Errorf(file, "Jsonnet must give an object with a kind, or an array of them")
		}
		text = fmt.Appendf(text, "---\n# Source: %s\n%s", redact.Line(filepath.ToSlash(name)), manifest.YAML(item))
	}
	return text, nil
}

func (j job) run() (evaluation, error) {
	vm := gojsonnet.MakeVM()
	// std.trace may print a Secret.
	vm.SetTraceOut(io.Discard)
	imports := &importer{job: j, read: map[string]gojsonnet.Contents{}, trail: renderer.Trail{Root: j.Root}}
	vm.Importer(imports)
	setVariables(j.Options.ExtVars, vm.ExtVar, vm.ExtCode)
	setVariables(j.Options.TLAs, vm.TLAVar, vm.TLACode)
	var output string
	program, _, err := vm.ImportAST("", j.File)
	if err == nil {
		output, err = vm.Evaluate(program)
	}
	switch {
	case imports.failure != nil:
		return evaluation{}, imports.failure
	case err != nil:
		return evaluation{}, explain(j.File, err)
	case int64(len(output)) > j.MaxSize:
		return evaluation{}, manifest.TooLarge(j.File, j.MaxSize)
	}
	return evaluation{output, imports.trail}, nil
}

func setVariables(variables []Variable, setString, setCode func(name, value string)) {
	for _, variable := range variables {
		if variable.Code {
			setCode(variable.Name, variable.Value)
		} else {
			setString(variable.Name, variable.Value)
		}
	}
}

// importer searches as Jsonnet's own does, but within the root and the size limit.
type importer struct {
	job job
	// read has the files so far, since the library wants the identical value for a path each time.
	read map[string]gojsonnet.Contents
	// failure is the last error, kept because the library passes on only its text.
	failure error
	trail   renderer.Trail
}

func (i *importer) Import(importedFrom, name string) (gojsonnet.Contents, string, error) {
	dirs := append(slices.Clone(i.job.Options.Libs), filepath.Dir(importedFrom))
	// Code in a variable is in no folder, and must not import from the working directory.
	_, isFromFile := i.read[importedFrom]
	if !isFromFile && len(i.read) > 0 {
		dirs = i.job.Options.Libs
	}
	for _, dir := range slices.Backward(dirs) {
		path := paths.From(dir, name)
		if contents, ok := i.read[path]; ok {
			return contents, path, nil
		}
		absolute, _ := filepath.Abs(path) // Reading it reports the error.
		i.trail.Path(absolute)
		var source manifest.Source
		_, i.failure = i.job.Root.Resolve(path)
		if i.failure == nil {
			source, i.failure = paths.ReadRegular(path, i.job.MaxSize)
		}
		if !errors.Is(i.failure, fs.ErrNotExist) {
			// std.thisFile gives away where the checkout is.
			if bytes.Contains(source.Data, []byte("thisFile")) {
				i.trail.Spoil()
			}
			i.read[path] = gojsonnet.MakeContentsRaw(source.Data)
			return i.read[path], path, i.failure
		}
	}
	i.failure = paths.Errorf(i.job.File, "the import %q is neither beside the file that imports it nor in a library", redact.Line(name))
	return gojsonnet.Contents{}, "", i.failure
}
