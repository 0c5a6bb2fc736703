package render

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Resolve returns the source with the .argocd-source files of its folder dir merged in, and the
// options with which Render gives Argo CD's objects for dir. If the merged source has a Plugin,
// their Kind is Plugin, which Render refuses. No path depends on the working directory unless
// dir or a Root is relative. Faults of the source are *manifest.InputError, here and in Render.
func (s Source) Resolve(dir string, build Build) (Source, Options, error) {
	options := Options{
		Namespace: build.Namespace, KubeVersion: build.KubeVersion, APIVersions: build.APIVersions,
		MaxSize: cmp.Or(build.MaxSize, manifest.DefaultMaxSize), Root: build.Root, Downloads: build.Downloads,
		Variables: s.variables(build), SourceFiles: SourceFilesMerged, isNative: true,
	}
	if _, err := build.Root.Resolve(dir); err != nil {
		return s, Options{}, err
	}
	if !isDir(dir) {
		return s, Options{}, inputError(dir, "the source's path %q is not a folder of the repository", s.Path)
	}
	merged, _, err := s.withoutEmptyBlocks().mergeFiles(dir, options)
	if err != nil {
		return s, Options{}, err
	}
	err = (&translation{dir: dir, root: build.Root, refs: build.Refs, variables: options.Variables}).apply(merged, &options)
	if err == nil && options.Kind == "" {
		options.Kind, err = Detect(dir)
	}
	if err == nil && options.Kind == Kustomization {
		err = options.SetBuildOptions(build.KustomizeBuildOptions)
	}
	if err != nil {
		return merged, Options{}, blameInput(dir, err)
	}
	return merged, options, nil
}

// translation turns the blocks of a source into options.
type translation struct {
	dir       string
	root      Root
	refs      map[string]Root
	variables Variables
	// fault is the first one met.
	fault error
}

func (t *translation) fail(format string, args ...any) {
	t.fault = cmp.Or(t.fault, badOption(format, args...))
}

func (t *translation) apply(s Source, options *Options) (err error) {
	if options.Kind, err = s.kind(); err != nil {
		return err
	}
	switch {
	case s.Helm != nil:
		options.Helm = t.helm(*s.Helm)
	case s.Kustomize != nil:
		options.Kustomize = t.kustomize(*s.Kustomize)
	case s.Directory != nil:
		d := s.Directory
		options.Directory = DirectoryOptions{Recurse: d.Recurse, Include: d.Include, Exclude: d.Exclude, DisableExtensionFilter: d.DisableExtensionFilter}
		options.Jsonnet = t.jsonnet(d.Jsonnet)
	}
	return t.fault
}

// expand refuses a build variable whose value is not known, as outside Argo CD: a blank would be a wrong render.
func (t *translation) expand(text string) string {
	os.Expand(text, func(name string) string {
		if _, known := t.variables[name]; !known && slices.Contains(VariableNames(), name) {
			t.fail("it uses $%s; give its value with --build-env", name)
		}
		return ""
	})
	return t.variables.expand(text)
}

func (t *translation) helm(h HelmSource) HelmOptions {
	options := HelmOptions{
		ReleaseName: h.ReleaseName, Namespace: h.Namespace, KubeVersion: h.KubeVersion, APIVersions: h.APIVersions,
		Values: h.Values, IgnoreMissingValueFiles: h.IgnoreMissingValueFiles,
		SkipCRDs: h.SkipCRDs, SkipTests: h.SkipTests, SkipSchemaValidation: h.SkipSchemaValidation,
	}
	if h.ValuesObject != nil {
		values, err := yaml.JSONToYAML(*h.ValuesObject)
		if err != nil {
			t.fail("valuesObject: %s", redactParser(err))
		}
		options.Values = string(values)
	}
	for _, file := range h.ValueFiles {
		options.appValueFiles = append(options.appValueFiles, t.locate(file))
	}
	for i, p := range h.Parameters {
		assignment := Assignment(p.Name, t.expand(p.Value))
		switch {
		case slices.ContainsFunc(h.Parameters[i+1:], func(later HelmParameter) bool { return later.Name == p.Name && later.ForceString == p.ForceString }):
		case p.ForceString:
			options.SetString = append(options.SetString, assignment)
		default:
			options.Set = append(options.Set, assignment)
		}
	}
	for _, p := range h.FileParameters {
		options.appFileParameters = slices.DeleteFunc(options.appFileParameters, func(earlier fileParameter) bool { return earlier.name == p.Name })
		options.appFileParameters = append(options.appFileParameters, fileParameter{p.Name, t.locate(p.Path)})
	}
	return options
}

// locate reads a path as Argo CD does: "/x" and "$ref/x" start at the top of a repository.
func (t *translation) locate(name string) location {
	first, rest, _ := strings.Cut(name, "/")
	ref, isVariable := strings.CutPrefix(first, "$")
	if root, known := t.refs[ref]; known && isVariable {
		return location{name: name, root: root, dirs: []string{string(root)}, path: "./" + t.expand(rest)}
	}
	// Beside a single source, Argo CD reads a ref as an empty variable, and so looks in the source's own repository.
	path := t.expand(name)
	if strings.HasPrefix(path, "/") {
		return location{name: name, root: t.root, dirs: []string{t.top()}, path: "." + path}
	}
	return location{name: name, root: t.root, dirs: []string{t.dir}, path: path}
}

// top returns the top of the repository as an absolute path.
func (t *translation) top() string {
	dir, err := realPath(cmp.Or(string(t.root), t.dir))
	for ; err == nil; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || t.root != "" {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	t.fail("a path in it starts at the top of the repository, but this is no Git checkout")
	return ""
}

func (t *translation) kustomize(k KustomizeSource) KustomizeOptions {
	options := KustomizeOptions{
		NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix, Namespace: k.Namespace, KubeVersion: k.KubeVersion, APIVersions: k.APIVersions,
		Components: k.Components, IgnoreMissingComponents: k.IgnoreMissingComponents,
		CommonLabels: t.expandValues(k.CommonLabels), ForceCommonLabels: k.ForceCommonLabels,
		LabelWithoutSelector: k.LabelWithoutSelector, LabelIncludeTemplates: k.LabelIncludeTemplates,
		CommonAnnotations: k.CommonAnnotations, ForceCommonAnnotations: k.ForceCommonAnnotations,
	}
	if k.CommonAnnotationsEnvsubst {
		options.CommonAnnotations = t.expandValues(k.CommonAnnotations)
	}
	for _, image := range k.Images {
		options.Images = append(options.Images, t.expand(image))
	}
	for _, replicas := range k.Replicas {
		options.Replicas = append(options.Replicas, replicas.Name+"="+replicas.Count.String())
	}
	for _, patch := range k.Patches {
		text, _ := json.Marshal(patch) // It has only strings and booleans.
		options.Patches = append(options.Patches, string(text))
	}
	return options
}

func (t *translation) expandValues(values map[string]string) map[string]string {
	expanded := map[string]string{}
	for key, value := range values {
		expanded[key] = t.expand(value)
	}
	return expanded
}

func (t *translation) jsonnet(j JsonnetSource) JsonnetOptions {
	options := JsonnetOptions{ExtVars: slices.Clone(j.ExtVars), TLAs: slices.Clone(j.TLAs)}
	for _, variables := range [][]JsonnetVariable{options.ExtVars, options.TLAs} {
		for i := range variables {
			variables[i].Value = t.expand(variables[i].Value)
		}
	}
	for _, lib := range j.Libs {
		options.Libs = append(options.Libs, filepath.Join(t.top(), lib))
	}
	return options
}
