package kustomize

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// confine keeps git and Helm inside the root. They read the disk by themselves, and not through the build's file system.
func (b *build) confine(dir, name string, k *types.Kustomization) error {
	if b.Root == "" && b.Downloads == nil {
		return nil
	}
	for _, entry := range slices.Concat(k.Resources, k.Components, k.Generators, k.Transformers, k.Validators) {
		if strings.HasPrefix(strings.TrimPrefix(strings.ToLower(entry), "git::"), "file://") {
			return paths.Errorf(name, "a file:// URL leads outside the repository")
		}
	}
	if !b.options.EnableHelm {
		return nil
	}
	for _, entry := range k.Generators {
		if err := b.confineGenerators(dir, name, entry); err != nil {
			return err
		}
	}
	for _, chart := range k.HelmCharts {
		if err := b.confineChart(dir, name, *cmp.Or(k.HelmGlobals, &types.HelmGlobals{}), chart); err != nil {
			return err
		}
	}
	return nil
}

// confineGenerators checks one entry under "generators", which may be the long form of helmCharts.
func (b *build) confineGenerators(dir, name, entry string) error {
	source := manifest.Source{Name: name, Data: []byte(entry)}
	inline, err := isInline(name, entry)
	if err != nil {
		return err
	}
	if !inline {
		path, err := b.resolve(paths.From(dir, entry))
		if err != nil {
			return err
		}
		// A generator that is built or downloaded could become a chart that was never checked.
		if info, err := os.Stat(path); err != nil || info.IsDir() || isRemote(entry) {
			return paths.Errorf(name, "with Helm enabled, each generator must be inline or a file of the repository")
		}
		if source, err = b.readChecked(path, true); err != nil {
			return err
		}
	}
	configs, err := kio.FromBytes(source.Data)
	if err != nil {
		return paths.Errorf(source.Name, "%s", redact.Kustomize(err.Error()))
	}
	for _, config := range configs {
		if err := b.confineGenerator(dir, source.Name, config); err != nil {
			return err
		}
	}
	return nil
}

func (b *build) confineGenerator(dir, name string, config *kyaml.RNode) error {
	if strings.HasSuffix(config.GetKind(), "List") {
		return paths.Errorf(name, "with Helm enabled, generators cannot be wrapped in a List")
	}
	if config.GetKind() != chartGeneratorKind {
		return nil
	}
	generator, err := readChartGenerator(name, config)
	if err != nil {
		return err
	}
	return b.confineChart(dir, name, generator.HelmGlobals, generator.HelmChart)
}

func (b *build) confineChart(dir, name string, globals types.HelmGlobals, chart types.HelmChart) error {
	// Helm reads --values as CSV, and kustomize does not quote it.
	valuePaths := chart.Name
	for _, file := range chart.AdditionalValuesFiles {
		valuePaths += dir + file
	}
	switch {
	case globals.ConfigHome != "":
		return paths.Errorf(name, "configHome is not allowed here, since Helm would run the plugins in it")
	case strings.Contains(chart.NameTemplate, "{{"):
		return paths.Errorf(name, "a template in nameTemplate is not allowed here, since it can read the environment; use releaseName")
	case leavesChartHome(chart):
		return paths.Errorf(name, "the chart's name or version leads outside chartHome")
	case strings.ContainsAny(valuePaths, `,"`):
		return paths.Errorf(name, "Helm would split the path of a value file at its comma or quote")
	case slices.ContainsFunc(chart.AdditionalValuesFiles, renderer.IsURL):
		return paths.Errorf(name, "additionalValuesFiles takes no URL; valuesFile does")
	}
	root := b.rootOf(dir)
	for _, file := range chart.AdditionalValuesFiles {
		if _, err := root.Resolve(paths.Display(filepath.Join(dir, file))); err != nil {
			return err
		}
	}
	home := paths.From(dir, cmp.Or(globals.ChartHome, types.HelmDefaultHome))
	if err := root.CheckTree(paths.Display(home)); err != nil || b.Charts() != nil {
		b.trail.Tree(home)
		return err
	}
	return b.checkOwnPull(dir, name, globals, chart)
}

// checkOwnPull checks a chart that kustomize finds or pulls by itself, and not through Downloads.
func (b *build) checkOwnPull(dir, name string, globals types.HelmGlobals, chart types.HelmChart) error {
	folder := chartFolder(dir, globals, chart)
	switch {
	case paths.IsDir(folder) || chart.Repo == "":
		return b.checkSchemas(name, folder)
	case b.proxyDir == "":
		return paths.Errorf(name, "the chart %q cannot be checked once it is pulled; save it under chartHome", chart.Name)
	}
	return nil
}

func isRemote(entry string) bool {
	return strings.ContainsAny(entry, ":@") || strings.HasPrefix(strings.ToLower(entry), "github.com")
}
