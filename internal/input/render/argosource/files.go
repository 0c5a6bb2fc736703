package argosource

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/redact"
)

// MergeFiles returns the source with .argocd-source.yaml and .argocd-source-APP.yaml merged in, and the last file that it found.
func (f Folder) MergeFiles(s Source) (merged Source, last string, err error) {
	names := []string{".argocd-source.yaml"}
	if app := f.Variables[AppNameVariable]; app != "" && !strings.ContainsAny(app, `/\`) {
		names = append(names, ".argocd-source-"+app+".yaml")
	}
	merged = s.withoutEmptyBlocks()
	for _, name := range names {
		path := filepath.Join(f.Dir, name)
		file, err := f.Root.Read(path, f.MaxSize)
		if errors.Is(err, fs.ErrNotExist) || paths.IsDir(path) {
			continue
		}
		if err != nil {
			return s, "", err
		}
		if err := renderer.CheckExpansion(file, false); err != nil {
			return s, "", err
		}
		if merged, err = merged.patched(file.Data); err != nil {
			return s, "", paths.Errorf(path, "this is not a patch of an Argo CD source: %s", redact.Parser(err))
		}
		last = path
	}
	// A file cannot change where the source is.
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

// ReplacedBy returns the options with all that the files set replaced, lists too.
func (b Blocks) ReplacedBy(files Blocks) Blocks {
	// Each of these is one list in an Application, and two fields here.
	if len(files.Helm.SourceValueFiles) > 0 {
		b.Helm.ValueFiles = nil
	}
	if len(files.Helm.SourceFileParameters) > 0 {
		b.Helm.SetFile = nil
	}
	if len(files.Helm.Set)+len(files.Helm.SetString) > 0 {
		b.Helm.Set, b.Helm.SetString = nil, nil
	}
	overlay(reflect.ValueOf(&b).Elem(), reflect.ValueOf(files), false)
	return b
}

// AddedTo returns the options of the files, with these replacing their single values and added to their lists.
func (b Blocks) AddedTo(files Blocks) Blocks {
	// Helm lets --set-string and --set-file override --set, so a file's parameter could beat a flag of the same name.
	isFlag := func(assignment string) bool {
		name, _, _ := strings.Cut(assignment, "=")
		return slices.ContainsFunc(slices.Concat(b.Helm.Set, b.Helm.SetString), func(flag string) bool {
			return strings.HasPrefix(flag, name+"=") || strings.Contains(flag, ","+name+"=")
		})
	}
	h := &files.Helm
	h.SetString = slices.DeleteFunc(h.SetString, isFlag)
	h.SourceFileParameters = slices.DeleteFunc(h.SourceFileParameters, func(p helm.FileParameter) bool { return isFlag(p.Name) })
	overlay(reflect.ValueOf(&files).Elem(), reflect.ValueOf(b), true)
	return files
}

// overlay sets in lower what upper has set. Maps are merged, and lists are joined or replaced. It changes no map or list in place.
func overlay(lower, upper reflect.Value, joinLists bool) {
	switch {
	case isEmpty(upper):
	case upper.Kind() == reflect.Struct:
		for i := range upper.NumField() {
			overlay(lower.Field(i), upper.Field(i), joinLists)
		}
	case upper.Kind() == reflect.Slice && joinLists:
		lower.Set(reflect.AppendSlice(lower.Slice3(0, lower.Len(), lower.Len()), upper))
	case upper.Kind() == reflect.Map:
		both := reflect.MakeMap(upper.Type())
		for _, layer := range []reflect.Value{lower, upper} {
			for key, item := range layer.Seq2() {
				both.SetMapIndex(key, item)
			}
		}
		lower.Set(both)
	default:
		lower.Set(upper)
	}
}
