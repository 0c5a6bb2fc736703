package argosource

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/input/render/directory"
	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/input/render/jsonnet"
	"github.com/preadmit/preadmit/internal/input/render/kustomize"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/redact"
)

// Folder is where a source is rendered.
type Folder struct {
	Dir string
	// Root and Refs are as in a [Build].
	Root      paths.Root
	Refs      map[string]paths.Root
	Variables Variables
	MaxSize   int64
}

// Blocks has the options of each renderer.
type Blocks struct {
	Helm      helm.Options
	Kustomize kustomize.Options
	Directory directory.Options
	Jsonnet   jsonnet.Options
}

// translation keeps the first error of a call of Translate.
type translation struct {
	Folder
	err error
}

func (t *translation) fail(format string, args ...any) {
	t.err = cmp.Or(t.err, renderer.BadOption(format, args...))
}

// Translate turns the block of a source into options.
func (f Folder) Translate(s Source) (Blocks, error) {
	t := &translation{Folder: f}
	var blocks Blocks
	switch {
	case s.Helm != nil:
		blocks.Helm = t.helm(*s.Helm)
	case s.Kustomize != nil:
		blocks.Kustomize = t.kustomize(*s.Kustomize)
	case s.Directory != nil:
		d := s.Directory
		blocks.Directory = directory.Options{
			Recurse: d.Recurse, Include: d.Include, Exclude: d.Exclude, DisableExtensionFilter: d.DisableExtensionFilter,
		}
		blocks.Jsonnet = t.jsonnet(d.Jsonnet)
	}
	return blocks, t.err
}

// expand fills in the build variables. It refuses one that has no value, as happens outside Argo CD, since a blank would render wrongly.
func (t *translation) expand(text string) string {
	os.Expand(text, func(name string) string {
		if _, isSet := t.Variables[name]; !isSet && slices.Contains(VariableNames(), name) {
			t.fail("it uses $%s; give its value with --build-env", name)
		}
		return ""
	})
	return t.Variables.expand(text)
}

func (t *translation) helm(h HelmSource) helm.Options {
	options := helm.Options{
		ReleaseName: h.ReleaseName, Namespace: h.Namespace, KubeVersion: h.KubeVersion, APIVersions: h.APIVersions,
		Values: h.Values, IgnoreMissingValueFiles: h.IgnoreMissingValueFiles,
		SkipCRDs: h.SkipCRDs, SkipTests: h.SkipTests, SkipSchemaValidation: h.SkipSchemaValidation,
	}
	if h.ValuesObject != nil {
		values, err := yaml.JSONToYAML(*h.ValuesObject)
		if err != nil {
			t.fail("valuesObject: %s", redact.Parser(err))
		}
		options.Values = string(values)
	}
	for _, file := range h.ValueFiles {
		options.SourceValueFiles = append(options.SourceValueFiles, t.locate(file))
	}
	for i, p := range h.Parameters {
		assignment := helm.Assignment(p.Name, t.expand(p.Value))
		replaces := func(later HelmParameter) bool { return later.Name == p.Name && later.ForceString == p.ForceString }
		switch {
		case slices.ContainsFunc(h.Parameters[i+1:], replaces):
		case p.ForceString:
			options.SetString = append(options.SetString, assignment)
		default:
			options.Set = append(options.Set, assignment)
		}
	}
	for _, p := range h.FileParameters {
		isReplaced := func(earlier helm.FileParameter) bool { return earlier.Name == p.Name }
		options.SourceFileParameters = slices.DeleteFunc(options.SourceFileParameters, isReplaced)
		options.SourceFileParameters = append(options.SourceFileParameters, helm.FileParameter{Name: p.Name, File: t.locate(p.Path)})
	}
	return options
}

// locate reads a path as Argo CD does: "/x" and "$ref/x" start at the top of a repository.
func (t *translation) locate(name string) helm.Location {
	first, rest, _ := strings.Cut(name, "/")
	ref, isVariable := strings.CutPrefix(first, "$")
	if root, isRef := t.Refs[ref]; isRef && isVariable {
		return helm.Location{Name: name, Root: root, Dirs: []string{string(root)}, Path: "./" + t.expand(rest)}
	}
	// If no source has that ref, Argo CD reads it as an empty variable, and so looks in the source's own repository.
	path := t.expand(name)
	if strings.HasPrefix(path, "/") {
		return helm.Location{Name: name, Root: t.Root, Dirs: []string{t.top()}, Path: "." + path}
	}
	return helm.Location{Name: name, Root: t.Root, Dirs: []string{t.Dir}, Path: path}
}

// top returns the top of the repository as an absolute path.
func (t *translation) top() string {
	dir, err := paths.Real(cmp.Or(string(t.Root), t.Dir))
	if err == nil && t.Root != "" {
		return dir
	}
	if top, found := paths.RepositoryOf(dir); err == nil && found {
		return top
	}
	t.fail("a path in it starts at the top of the repository, but this is no Git checkout")
	return ""
}

func (t *translation) kustomize(k KustomizeSource) kustomize.Options {
	options := kustomize.Options{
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

func (t *translation) jsonnet(j JsonnetSource) jsonnet.Options {
	options := jsonnet.Options{ExtVars: slices.Clone(j.ExtVars), TLAs: slices.Clone(j.TLAs)}
	for _, variables := range [][]jsonnet.Variable{options.ExtVars, options.TLAs} {
		for i := range variables {
			variables[i].Value = t.expand(variables[i].Value)
		}
	}
	for _, lib := range j.Libs {
		options.Libs = append(options.Libs, filepath.Join(t.top(), lib))
	}
	return options
}
