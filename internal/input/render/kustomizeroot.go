package render

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// confine closes the ways out of the root that do not pass through kustomizeFiles, but through git and Helm.
func (f *kustomizeFiles) confine(dir, name string, k *types.Kustomization) error {
	if f.options.Root == "" && f.options.Downloads == nil {
		return nil
	}
	for _, entry := range slices.Concat(k.Resources, k.Components, k.Generators, k.Transformers, k.Validators) {
		if strings.HasPrefix(strings.TrimPrefix(strings.ToLower(entry), "git::"), "file://") {
			return inputError(name, "a file:// URL leads outside the repository")
		}
	}
	if !f.options.Kustomize.EnableHelm {
		return nil
	}
	for _, entry := range k.Generators {
		if err := f.confineGenerators(dir, name, entry); err != nil {
			return err
		}
	}
	for _, chart := range k.HelmCharts {
		globals := *cmp.Or(k.HelmGlobals, &types.HelmGlobals{})
		err := f.confineChart(dir, name, globals, chart)
		if err == nil && f.options.Downloads == nil {
			err = f.checkOwnPull(dir, name, globals, chart)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// confineGenerators checks one entry under "generators", which may be the long form of helmCharts.
func (f *kustomizeFiles) confineGenerators(dir, name, entry string) error {
	source := manifest.Source{Name: name, Data: []byte(entry)}
	inline, err := isInline(name, entry)
	if err != nil {
		return err
	}
	if !inline {
		path, err := f.resolve(from(dir, entry))
		if err != nil {
			return err
		}
		// A generator that is built or downloaded could become a chart that was never checked.
		if info, err := os.Stat(path); err != nil || info.IsDir() || isRemote(entry) {
			return inputError(name, "with Helm enabled, each generator must be inline or a file of the repository")
		}
		if source, err = f.readChecked(path, true); err != nil {
			return err
		}
	}
	configs, err := kio.FromBytes(source.Data)
	if err != nil {
		return inputError(source.Name, "%s", redact.Kustomize(err.Error()))
	}
	for _, config := range configs {
		if err := f.confineGenerator(dir, source.Name, config); err != nil {
			return err
		}
	}
	return nil
}

func (f *kustomizeFiles) confineGenerator(dir, name string, config *kyaml.RNode) error {
	if strings.HasSuffix(config.GetKind(), "List") {
		return inputError(name, "with Helm enabled, generators cannot be wrapped in a List")
	}
	if config.GetKind() != "HelmChartInflationGenerator" {
		return nil
	}
	var generator struct {
		types.HelmGlobals
		types.HelmChart
	}
	// These are the steps by which the generator reads its config.
	text, err := config.MarshalJSON()
	if err == nil {
		err = yaml.Unmarshal(text, &generator)
	}
	if err != nil {
		return inputError(name, "%s", redactParser(err))
	}
	if err := f.confineChart(dir, name, generator.HelmGlobals, generator.HelmChart); err != nil {
		return err
	}
	return f.checkOwnPull(dir, name, generator.HelmGlobals, generator.HelmChart)
}

func (f *kustomizeFiles) confineChart(dir, name string, globals types.HelmGlobals, chart types.HelmChart) error {
	switch {
	case globals.ConfigHome != "":
		return inputError(name, "configHome is not allowed here, since Helm would run the plugins in it")
	case strings.Contains(chart.NameTemplate, "{{"):
		return inputError(name, "a template in nameTemplate is not allowed here, since it can read the environment; use releaseName")
	case !filepath.IsLocal(cmp.Or(chart.Name, ".")) || strings.Contains(chart.Name, "..") || strings.ContainsAny(chart.Version, `/\`):
		return inputError(name, "the chart's name or version leads outside chartHome")
	case slices.ContainsFunc(append([]string{chart.Name}, chart.AdditionalValuesFiles...), func(path string) bool { return strings.ContainsAny(path, `,"`) }),
		len(chart.AdditionalValuesFiles) > 0 && strings.ContainsAny(dir, `,"`):
		return inputError(name, "Helm would split the path of a value file at its comma or quote")
	}
	if slices.ContainsFunc(chart.AdditionalValuesFiles, isWeb) {
		return inputError(name, "additionalValuesFiles takes no URL; valuesFile does")
	}
	root := f.rootOf(dir)
	for _, file := range chart.AdditionalValuesFiles {
		if _, err := root.Resolve(displayPath(filepath.Join(dir, file))); err != nil {
			return err
		}
	}
	return root.CheckTree(displayPath(from(dir, cmp.Or(globals.ChartHome, types.HelmDefaultHome))))
}

// checkOwnPull is for a chart that kustomize finds or pulls by itself.
func (f *kustomizeFiles) checkOwnPull(dir, name string, globals types.HelmGlobals, chart types.HelmChart) error {
	folder := chartFolder(dir, globals, chart)
	switch {
	case isDir(folder) || chart.Repo == "":
		return f.checkSchemas(name, folder)
	case f.options.Downloads != nil:
		return inputError(name, "the chart %q of a HelmChartInflationGenerator is not downloaded; list it under helmCharts", chart.Name)
	case !f.guarded:
		return inputError(name, "the chart %q cannot be checked once it is pulled; save it under chartHome", chart.Name)
	}
	return nil
}

func isRemote(entry string) bool {
	return strings.ContainsAny(entry, ":@") || strings.HasPrefix(strings.ToLower(entry), "github.com")
}
