package render

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/google/go-jsonnet"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/preadmit/preadmit/internal/manifest"
)

// JsonnetOptions are those of the jsonnet block of an Argo CD directory source.
type JsonnetOptions struct {
	// Of the variables with one name, the last wins.
	ExtVars, TLAs []JsonnetVariable
	// Libs are folders to import from; the last wins. They start at the working directory, or under a Root at the source.
	Libs []string
}

// JsonnetVariable is an external variable or a top-level argument.
type JsonnetVariable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Code says that Value is Jsonnet rather than a string.
	Code bool `json:"code,omitempty"`
}

// jsonnetJob is the evaluation of one file. It may be sent to another process.
type jsonnetJob struct {
	File string
	// Options has the source's folder as the first of its Libs.
	Options JsonnetOptions
	Root    Root
	MaxSize int64
}

// renderJsonnet returns as YAML the objects of a file of the source in dir.
// Each names the file as Helm names a template, since the lines of the text are not the file's.
func renderJsonnet(ctx context.Context, dir, file string, options Options) ([]byte, error) {
	job := jsonnetJob{File: file, Options: options.Jsonnet, Root: options.Root, MaxSize: options.MaxSize}
	job.Options.Libs = []string{dir}
	for _, lib := range options.Jsonnet.Libs {
		lib = from(options.locate(dir, lib).dirs[0], lib)
		if _, err := options.Root.Resolve(lib); err != nil {
			return nil, err
		}
		job.Options.Libs = append(job.Options.Libs, lib)
	}
	output, err := job.runBounded(ctx)
	if err != nil {
		return nil, err
	}
	var value any
	if err := kubejson.Unmarshal([]byte(output), &value); err != nil {
		return nil, inputError(file, "%s", redactParser(err))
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
			return nil, inputError(file, "Jsonnet must give an object with a kind, or an array of them")
		}
		text = append(append(text, "---\n# Source: "+printable(filepath.ToSlash(file))+"\n"...), manifest.YAML(item)...)
	}
	return text, nil
}

func (j jsonnetJob) run() (string, error) {
	vm := jsonnet.MakeVM()
	// std.trace may print a Secret.
	vm.SetTraceOut(io.Discard)
	importer := &jsonnetImporter{job: j, read: map[string]jsonnet.Contents{}}
	vm.Importer(importer)
	setVariables(j.Options.ExtVars, vm.ExtVar, vm.ExtCode)
	setVariables(j.Options.TLAs, vm.TLAVar, vm.TLACode)
	var output string
	program, _, err := vm.ImportAST("", j.File)
	if err == nil {
		output, err = vm.Evaluate(program)
	}
	switch {
	case importer.fault != nil:
		return "", importer.fault
	case err != nil:
		return "", explainJsonnet(j.File, err)
	case int64(len(output)) > j.MaxSize:
		return "", manifest.TooLarge(j.File, j.MaxSize)
	}
	return output, nil
}

func setVariables(variables []JsonnetVariable, setString, setCode func(name, value string)) {
	for _, variable := range variables {
		if variable.Code {
			setCode(variable.Name, variable.Value)
		} else {
			setString(variable.Name, variable.Value)
		}
	}
}

// jsonnetImporter searches as Jsonnet's own does, but within the root and the size limit.
type jsonnetImporter struct {
	job jsonnetJob
	// read is needed since Jsonnet wants the very same contents for a path each time.
	read map[string]jsonnet.Contents
	// fault is kept because Jsonnet makes text of it.
	fault error
}

func (i *jsonnetImporter) Import(importedFrom, name string) (jsonnet.Contents, string, error) {
	dirs := append(slices.Clone(i.job.Options.Libs), filepath.Dir(importedFrom))
	// Code in a variable is in no folder, and must not import from the working directory.
	if _, isFile := i.read[importedFrom]; !isFile && len(i.read) > 0 {
		dirs = i.job.Options.Libs
	}
	for _, dir := range slices.Backward(dirs) {
		path := from(dir, name)
		if contents, ok := i.read[path]; ok {
			return contents, path, nil
		}
		var source manifest.Source
		if _, i.fault = i.job.Root.Resolve(path); i.fault == nil {
			source, i.fault = readRegular(path, i.job.MaxSize)
		}
		if !errors.Is(i.fault, fs.ErrNotExist) {
			i.read[path] = jsonnet.MakeContentsRaw(source.Data)
			return i.read[path], path, i.fault
		}
	}
	i.fault = inputError(i.job.File, "the import %q is neither beside the file that imports it nor in a library", printable(name))
	return jsonnet.Contents{}, "", i.fault
}
