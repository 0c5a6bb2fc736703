package render

import (
	"bytes"
	"fmt"
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/fn/runtime/runtimeutil"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// pluginList tells how a build came to the config of a plugin.
type pluginList struct {
	// dir and listedBy are the folder and the number of the kustomization that runs the plugin.
	dir      string
	listedBy int
	// generators tells "generators" from "transformers" and "validators".
	generators bool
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
func (f *kustomizeFiles) notePlugins(dir, name string, k *types.Kustomization) error {
	if list, ok := f.plugins[dir]; ok {
		//nolint:staticcheck // Kustomizations still use the deprecated fields.
		list.patched = list.patched || len(k.Patches)+len(k.PatchesStrategicMerge)+len(k.PatchesJson6902)+len(k.Replacements)+len(k.Components) > 0
		if f.options.Downloads != nil && (list.patched || len(k.Generators)+len(k.Transformers)+len(k.HelmCharts)+len(k.Vars) > 0) { //nolint:staticcheck // As above.
			return inputError(name, "this kustomization edits the configs of plugins, so what they would download is not known; list the final configs")
		}
		for _, entry := range k.Resources {
			f.mark(dir, entry, list)
		}
	}
	for i, entries := range [][]string{k.Generators, k.Transformers, k.Validators} {
		list := pluginList{dir: dir, listedBy: f.entered, generators: i == 0}
		for j, entry := range entries {
			inline, err := isInline(name, entry)
			if err != nil {
				return err
			}
			if inline {
				screened, err := f.screenPlugins(manifest.Source{Name: name, Data: []byte(entry)}, list)
				if err != nil {
					return err
				}
				entries[j] = string(screened)
				continue
			}
			f.mark(dir, entry, list)
		}
	}
	return nil
}

// isInline tells YAML from a path. kustomize takes broken YAML for a path, and prints all of it.
func isInline(name, entry string) (bool, error) {
	_, err := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes([]byte(entry))
	if err != nil && (strings.Contains(strings.TrimSpace(entry), "\n") || strings.Contains(entry, ": ")) {
		return false, inputError(name, "an inline patch or plugin is not a valid object: %s", redact.Kustomize(err.Error()))
	}
	return err == nil, nil
}

func (f *kustomizeFiles) mark(dir, entry string, list pluginList) {
	if resolved, err := realPath(from(dir, entry)); err == nil {
		f.plugins[resolved] = list
	}
}

// screenPlugins returns the configs that kustomize can run by itself, and refuses programs.
func (f *kustomizeFiles) screenPlugins(source manifest.Source, list pluginList) ([]byte, error) {
	configs, err := kio.FromBytes(source.Data)
	if err != nil {
		return nil, inputError(source.Name, "%s", redactParser(err))
	}
	var kept []*yaml.RNode
	for _, config := range configs {
		if f.options.Downloads != nil && !isPreadmit(config) {
			var fields any
			if err := config.YNode().Decode(&fields); err != nil {
				return nil, inputError(source.Name, "%s", redactParser(err))
			}
			if err := f.checkPluginFiles(list.dir, source.Name, "", fields); err != nil {
				return nil, err
			}
		}
		switch {
		case isPreadmit(config) && list.patched:
			return nil, inputError(source.Name, "a kustomization patches this config of preadmit, which is not supported; list a file that has the final settings")
		case isPreadmit(config) && !list.generators:
			text, err := config.String()
			if err != nil {
				return nil, err
			}
			f.transformers = append(f.transformers, Transformer{manifest.Source{Name: source.Name, Data: []byte(text)}, displayPath(list.dir), list.listedBy})
			continue
		}
		if function, _ := runtimeutil.GetFunctionSpec(config); function != nil && config.GetApiVersion() != konfig.BuiltinPluginApiVersion {
			return nil, inputError(source.Name, "%s", refusedFunction(config.GetKind()))
		}
		kept = append(kept, config)
	}
	if len(kept) == len(configs) {
		return source.Data, nil
	}
	var text bytes.Buffer
	err = kio.ByteWriter{Writer: &text}.Write(kept)
	return text.Bytes(), err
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
	return fmt.Sprintf("the plugin %q is a program or container, and preadmit runs none; use \"preadmit wrap -- kustomize build\" or kustomize itself", kind)
}
