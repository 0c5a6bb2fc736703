package kustomize

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/fn/runtime/runtimeutil"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// pluginList is the list of generators, transformers or validators that leads to a plugin's config.
type pluginList struct {
	// dir and listedBy are the folder and the number of the kustomization that runs the plugin.
	dir          string
	listedBy     int
	isGenerators bool
	// patched is set below a kustomization that may edit the config.
	patched bool
}

// Transformer is a functionConfig of preadmit that was taken out of a build.
type Transformer struct {
	Config manifest.Source
	// Dir is where kustomize would have run it, and so where its relative paths start.
	Dir string

	listedBy int
}

// notePlugins screens a kustomization's inline plugins, and marks the other ones for when they are read.
func (b *build) notePlugins(dir, name string, k *types.Kustomization) error {
	if list, buildsPlugins := b.plugins[dir]; buildsPlugins {
		if err := b.markBuiltPlugins(dir, name, k, list); err != nil {
			return err
		}
	}
	for i, entries := range [][]string{k.Generators, k.Transformers, k.Validators} {
		list := pluginList{dir: dir, listedBy: b.entered, isGenerators: i == 0}
		for j, entry := range entries {
			inline, err := isInline(name, entry)
			if err != nil {
				return err
			}
			if !inline {
				b.mark(dir, entry, list)
				continue
			}
			screened, err := b.screenPlugins(manifest.Source{Name: name, Data: []byte(entry)}, list)
			if err != nil {
				return err
			}
			entries[j] = string(screened)
		}
	}
	return nil
}

// markBuiltPlugins is for a kustomization whose resources are the configs of plugins.
//
//nolint:staticcheck // Kustomizations still use the deprecated fields.
func (b *build) markBuiltPlugins(dir, name string, k *types.Kustomization, list pluginList) error {
	patches := len(k.Patches) + len(k.PatchesStrategicMerge) + len(k.PatchesJson6902) + len(k.Replacements) + len(k.Components)
	otherEdits := len(k.Generators) + len(k.Transformers) + len(k.HelmCharts) + len(k.Vars)
	list.patched = list.patched || patches > 0
	if b.Downloads != nil && (list.patched || otherEdits > 0) {
		return paths.Errorf(name,
			"this kustomization edits the configs of plugins, so what they would download is not known; list the final configs")
	}
	for _, entry := range k.Resources {
		b.mark(dir, entry, list)
	}
	return nil
}

// isInline tells YAML from a path. kustomize takes broken YAML for a path, and prints all of it.
func isInline(name, entry string) (bool, error) {
	_, err := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes([]byte(entry))
	if err != nil && (strings.Contains(strings.TrimSpace(entry), "\n") || strings.Contains(entry, ": ")) {
		return false, paths.Errorf(name, "an inline patch or plugin is not a valid object: %s", redact.Kustomize(err.Error()))
	}
	return err == nil, nil
}

func (b *build) mark(dir, entry string, list pluginList) {
	if resolved, err := paths.Real(paths.From(dir, entry)); err == nil {
		b.plugins[resolved] = list
	}
}

// screenPlugins returns the configs that kustomize can run by itself. It takes out preadmit's, and refuses other programs.
func (b *build) screenPlugins(source manifest.Source, list pluginList) ([]byte, error) {
	configs, err := kio.FromBytes(source.Data)
	if err != nil {
		return nil, paths.Errorf(source.Name, "%s", redact.Parser(err))
	}
	var kept []*yaml.RNode
	isRewritten := false
	for _, config := range configs {
		switch {
		case isPreadmit(config) && list.patched:
			err = paths.Errorf(source.Name,
				"a kustomization patches this config of preadmit, which is not supported; list a file that has the final settings")
		case isPreadmit(config) && !list.isGenerators:
			err = b.takeTransformer(source.Name, config, list)
		case isKsops(config) && list.isGenerators && b.Helm.OnlyJudges:
			var generators []*yaml.RNode
			generators, err = b.ksopsGenerators(list.dir, source.Name, config)
			kept = append(kept, generators...)
			isRewritten = true
		case config.GetKind() == chartGeneratorKind && list.isGenerators && !list.patched:
			kept = append(kept, config)
			isRewritten = true
			if err = b.checkPlugin(source.Name, config, list); err == nil {
				err = b.downloadGeneratorsChart(list.dir, source.Name, config)
			}
		default:
			kept = append(kept, config)
			err = b.checkPlugin(source.Name, config, list)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(kept) == len(configs) && !isRewritten {
		return source.Data, nil
	}
	var text bytes.Buffer
	err = kio.ByteWriter{Writer: &text}.Write(kept)
	return text.Bytes(), err
}

func (b *build) takeTransformer(name string, config *yaml.RNode, list pluginList) error {
	text, err := config.String()
	source := manifest.Source{Name: name, Data: []byte(text)}
	b.transformers = append(b.transformers, Transformer{Config: source, Dir: paths.Display(list.dir), listedBy: list.listedBy})
	return err
}

func (b *build) checkPlugin(name string, config *yaml.RNode, list pluginList) error {
	if b.Downloads != nil && !isPreadmit(config) {
		var fields any
		if err := config.YNode().Decode(&fields); err != nil {
			return paths.Errorf(name, "%s", redact.Parser(err))
		}
		if err := b.checkPluginFiles(list.dir, name, "", fields); err != nil {
			return err
		}
	}
	function, _ := runtimeutil.GetFunctionSpec(config)
	if function != nil && config.GetApiVersion() != konfig.BuiltinPluginApiVersion {
		return paths.Errorf(name, "%s", refusedFunction(config.GetKind()))
	}
	return nil
}

// isPreadmit knows both forms of the functionConfig: its own kind, and a ConfigMap that names the program.
func isPreadmit(config *yaml.RNode) bool {
	if config.GetKind() != "ConfigMap" {
		return config.GetKind() == "Preadmit" && strings.HasPrefix(config.GetApiVersion(), "preadmit.dev/")
	}
	function, err := runtimeutil.GetFunctionSpec(config)
	if err != nil || function == nil {
		return false
	}
	image, _, _ := util.SplitImageName(function.Container.Image)
	return path.Base(image) == "preadmit" || strings.TrimSuffix(path.Base(function.Exec.Path), ".exe") == "preadmit"
}

func refusedFunction(kind string) string {
	if kind == "Preadmit" {
		return "list the Preadmit config under transformers, inline or in a file of the repository"
	}
	return fmt.Sprintf("the plugin %q is a program or container, and preadmit runs none; ", kind) +
		`use "preadmit wrap -- kustomize build" or kustomize itself`
}

// fileKeys are the keys, in lower case, under which the configs of kustomize's own plugins name files.
var fileKeys = []string{"path", "paths", "targetfilepath", "files", "envs", "env", "valuesfile", "additionalvaluesfiles"}

// checkPluginFiles refuses URLs in the config of a plugin that runs in dir. value is a part of the config, found under key.
func (b *build) checkPluginFiles(dir, name, key string, value any) (err error) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if key != "valuesInline" {
				err = cmp.Or(err, b.checkPluginFiles(dir, name, strings.ToLower(key), item))
			}
		}
	case map[any]any:
		for key, item := range value {
			err = cmp.Or(err, b.checkPluginFiles(dir, name, strings.ToLower(fmt.Sprint(key)), item))
		}
	case []any:
		for _, item := range value {
			err = cmp.Or(err, b.checkPluginFiles(dir, name, key, item))
		}
	case string:
		if !slices.Contains(fileKeys, key) {
			return nil
		}
		afterKey := value[strings.Index(value, "=")+1:]
		if renderer.IsURL(value) || renderer.IsURL(afterKey) {
			return paths.Errorf(name, "a URL in a plugin's config is not downloaded; use the kustomization's own field")
		}
		return cmp.Or(b.staysInTree(dir, value), b.staysInTree(dir, afterKey))
	}
	return err
}
