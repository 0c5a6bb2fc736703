package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"
)

// SourceFiles says how a folder's .argocd-source.yaml and .argocd-source-APP.yaml rank against the options.
type SourceFiles int

const (
	// SourceFilesBelow is for flags, which replace a file's single values and add to its lists.
	SourceFilesBelow SourceFiles = iota
	// SourceFilesAbove is for an Application's parameters: a file replaces what it states, lists too.
	SourceFilesAbove
	// SourceFilesMerged says that the options come from Source.Resolve, which has read the files.
	SourceFilesMerged
)

// mergeFiles returns the source with the files of dir merged in, and the last file that it found.
func (s Source) mergeFiles(dir string, options Options) (merged Source, last string, err error) {
	names := []string{".argocd-source.yaml"}
	if app := options.Variables[AppNameVariable]; app != "" && !strings.ContainsAny(app, `/\`) {
		names = append(names, ".argocd-source-"+app+".yaml")
	}
	merged = s
	for _, name := range names {
		path := filepath.Join(dir, name)
		if _, err := options.Root.Resolve(path); err != nil {
			return s, "", err
		}
		file, err := readRegular(path, options.MaxSize)
		if errors.Is(err, fs.ErrNotExist) || isDir(path) {
			continue
		}
		if err != nil {
			return s, "", err
		}
		if err := checkExpansion(file, false); err != nil {
			return s, "", err
		}
		if merged, err = merged.patched(file.Data); err != nil {
			return s, "", inputError(path, "this is not a patch of an Argo CD source: %s", redactParser(err))
		}
		last = path
	}
	merged.RepoURL, merged.Path, merged.TargetRevision, merged.Chart = s.RepoURL, s.Path, s.TargetRevision, s.Chart
	return merged, last, nil
}

// patched applies a JSON merge patch. The result is decoded over a copy of the source,
// since in Argo CD a null clears nothing but a key of valuesObject.
func (s Source) patched(patchYAML []byte) (Source, error) {
	patch, err := yaml.YAMLToJSON(patchYAML)
	if err != nil {
		return s, err
	}
	before, err := json.Marshal(s)
	if err != nil {
		return s, err
	}
	after, err := jsonpatch.MergePatch(before, patch)
	if err != nil {
		return s, err
	}
	var result Source
	err = errors.Join(json.Unmarshal(before, &result), json.Unmarshal(after, &result))
	return result, err
}

// withSourceFiles returns the options together with those of the files in dir, and whether there are such files.
func (o Options) withSourceFiles(dir string, detected Kind) (merged Options, found bool, err error) {
	source, file, err := Source{}.mergeFiles(dir, o)
	if err != nil || file == "" {
		return o, false, err
	}
	// Argo CD applies a plugin block before it starts the plugin.
	source.Plugin = nil
	variables := Variables{}
	if o.Namespace != "" {
		variables[namespaceVariable] = o.Namespace
	}
	maps.Copy(variables, o.Variables)
	var stated Options
	if err := (&translation{dir: dir, root: o.Root, variables: variables}).apply(source, &stated); err != nil {
		return o, true, blameInput(file, err)
	}
	// A kind that was merely detected gives way to the files.
	if implied, _ := o.ImpliedKind(); o.Kind == "" || (o.Kind == detected && implied != detected) {
		o.Kind = cmp.Or(stated.Kind, o.Kind)
	}
	if o.SourceFiles == SourceFilesAbove {
		return o.replacedBy(stated), true, nil
	}
	return o.addedTo(stated), true, nil
}

func (o Options) replacedBy(files Options) Options {
	if len(files.Helm.appValueFiles) > 0 {
		o.Helm.ValueFiles = nil
	}
	if len(files.Helm.appFileParameters) > 0 {
		o.Helm.SetFile = nil
	}
	if len(files.Helm.Set)+len(files.Helm.SetString) > 0 {
		o.Helm.Set, o.Helm.SetString = nil, nil
	}
	o.Helm.appValueFiles, o.Helm.appFileParameters = files.Helm.appValueFiles, files.Helm.appFileParameters
	o.Helm, o.Kustomize = combine(o.Helm, files.Helm, false), combine(o.Kustomize, files.Kustomize, false)
	o.Directory, o.Jsonnet = combine(o.Directory, files.Directory, false), combine(o.Jsonnet, files.Jsonnet, false)
	return o
}

func (o Options) addedTo(files Options) Options {
	// Helm ranks the kinds of parameter, so a file's could beat a flag's of the same name.
	isFlag := func(assignment string) bool {
		name, _, _ := strings.Cut(assignment, "=")
		return slices.ContainsFunc(slices.Concat(o.Helm.Set, o.Helm.SetString), func(flag string) bool {
			return strings.HasPrefix(flag, name+"=") || strings.Contains(flag, ","+name+"=")
		})
	}
	files.Helm.SetString = slices.DeleteFunc(files.Helm.SetString, isFlag)
	files.Helm.appFileParameters = slices.DeleteFunc(files.Helm.appFileParameters, func(p fileParameter) bool { return isFlag(p.name) })
	o.Helm, o.Kustomize = combine(files.Helm, o.Helm, true), combine(files.Kustomize, o.Kustomize, true)
	o.Directory, o.Jsonnet = combine(files.Directory, o.Directory, true), combine(files.Jsonnet, o.Jsonnet, true)
	return o
}

// combine returns lower with each exported field that upper has set. Maps are merged.
func combine[T HelmOptions | KustomizeOptions | DirectoryOptions | JsonnetOptions](lower, upper T, joinLists bool) T {
	result, stated := reflect.ValueOf(&lower).Elem(), reflect.ValueOf(upper)
	for i := range result.NumField() {
		field, value := result.Field(i), stated.Field(i)
		switch {
		case !field.CanSet() || isEmpty(value):
		case value.Kind() == reflect.Slice && joinLists:
			field.Set(reflect.AppendSlice(field.Slice3(0, field.Len(), field.Len()), value))
		case value.Kind() == reflect.Map:
			both := reflect.MakeMap(value.Type())
			for _, layer := range []reflect.Value{field, value} {
				for key, item := range layer.Seq2() {
					both.SetMapIndex(key, item)
				}
			}
			field.Set(both)
		default:
			field.Set(value)
		}
	}
	return lower
}
