package kustomize

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/redact"
)

const chartGeneratorKind = "HelmChartInflationGenerator"

// chartGenerator is the long form of an entry of helmCharts.
type chartGenerator struct {
	types.HelmGlobals
	types.HelmChart
}

// readChartGenerator decodes the config exactly as the generator does, so that both see the same fields.
func readChartGenerator(name string, config *kyaml.RNode) (generator chartGenerator, err error) {
	text, err := config.MarshalJSON()
	if err == nil {
		err = yaml.Unmarshal(text, &generator)
	}
	if err != nil {
		return generator, paths.Errorf(name, "%s", redact.Parser(err))
	}
	return generator, nil
}

// providesCharts is false where kustomize is left to pull them: in the plugin, and for a configHome with Helm's plugins or logins.
func (b *build) providesCharts(globals types.HelmGlobals) bool {
	return b.options.EnableHelm && b.Charts() != nil && globals.ConfigHome == ""
}

// downloadCharts gives the kustomization a temporary chartHome that has all of its helmCharts,
// so that kustomize pulls none into the repository.
func (b *build) downloadCharts(dir, name string, k *types.Kustomization) error {
	own := *cmp.Or(k.HelmGlobals, &types.HelmGlobals{})
	if len(k.HelmCharts) == 0 || !b.providesCharts(own) {
		return nil
	}
	// Only a build that is not confined gets here with a name such as ../web.
	if slices.ContainsFunc(k.HelmCharts, leavesChartHome) {
		return nil
	}
	home, err := b.newScratch()
	k.HelmGlobals = &types.HelmGlobals{ChartHome: home}
	for i := 0; i < len(k.HelmCharts) && err == nil; i++ {
		k.HelmCharts[i].ValuesFile, err = b.provideChart(dir, name, chartGenerator{own, k.HelmCharts[i]}, home)
	}
	return err
}

// downloadGeneratorsChart does the same for the config of a generator that runs in dir.
func (b *build) downloadGeneratorsChart(dir, name string, config *kyaml.RNode) error {
	generator, err := readChartGenerator(name, config)
	if err != nil || !b.providesCharts(generator.HelmGlobals) || leavesChartHome(generator.HelmChart) {
		return err
	}
	home, err := b.newScratch()
	if err != nil {
		return err
	}
	valuesFile, err := b.provideChart(dir, name, generator, home)
	if err != nil {
		return err
	}
	return errors.Join(
		config.SetMapField(kyaml.NewStringRNode(home), "chartHome"), config.SetMapField(kyaml.NewStringRNode(valuesFile), "valuesFile"))
}

// provideChart puts a chart into home. It returns the valuesFile to state, since kustomize
// would look for the default values in the new chartHome, which its load restrictor forbids.
func (b *build) provideChart(dir, name string, wanted chartGenerator, home string) (valuesFile string, err error) {
	chart := wanted.HelmChart
	folder := chartFolder(dir, wanted.HelmGlobals, chart)
	copied := chartFolder(dir, types.HelmGlobals{ChartHome: home}, chart)
	switch {
	case paths.IsDir(copied):
	case paths.IsDir(folder):
		err = helm.Copy(b.ctx, folder, copied)
	case chart.Repo == "":
		err = paths.Errorf(name, "the chart %q has no repo, and is not at %s", chart.Name, paths.Display(folder))
	default:
		err = b.pull(name, chart, folder, copied)
	}
	if err == nil {
		err = b.checkSchemas(name, copied)
	}
	return cmp.Or(chart.ValuesFile, filepath.Join(folder, "values.yaml")), err
}

// pull unpacks a chart into copied, and shows it at the folder where kustomize would have saved it.
func (b *build) pull(name string, chart types.HelmChart, folder, copied string) error {
	wanted := helm.Dependency{Repository: chart.Repo, Name: chart.Name, Version: chart.Version}
	if chart.Devel {
		wanted.Version = cmp.Or(wanted.Version, ">0.0.0-0")
	}
	archive, err := helm.Download(b.ctx, b.Charts(), name, wanted)
	if err != nil {
		return err
	}
	b.mounts = append(b.mounts, mount{at: folder, actual: copied, name: "the chart " + chart.Name})
	return helm.Unpack(archive, copied)
}

// checkSchemas notes that the HelmProxy will skip a chart's schemas. Without a proxy, it refuses what that would have handled.
func (b *build) checkSchemas(name, chart string) error {
	remote, err := helm.CheckSchemas(b.ctx, chart, b.Root != "")
	switch {
	case err != nil || remote == "" || b.Downloads == nil:
		return err
	case b.proxyDir == "":
		return paths.Errorf(name, "%s refers to a URL, which Helm would download by itself", remote)
	}
	b.notes = append(b.notes, helm.UncheckedValues(name, remote))
	return nil
}

// chartFolder is where kustomize looks for a chart before it pulls it.
func chartFolder(dir string, globals types.HelmGlobals, chart types.HelmChart) string {
	home := paths.From(dir, cmp.Or(globals.ChartHome, types.HelmDefaultHome))
	if chart.Version != "" && chart.Repo != "" {
		home = filepath.Join(home, chart.Name+"-"+chart.Version)
	}
	return filepath.Join(home, chart.Name)
}

func leavesChartHome(chart types.HelmChart) bool {
	return !filepath.IsLocal(cmp.Or(chart.Name, ".")) || strings.Contains(chart.Name, "..") || strings.ContainsAny(chart.Version, `/\`)
}
