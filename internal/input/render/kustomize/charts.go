package kustomize

import (
	"cmp"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

// downloadCharts gives the kustomization a temporary chartHome that has all of its helmCharts,
// so that kustomize pulls none into the repository.
func (b *build) downloadCharts(dir, name string, k *types.Kustomization) error {
	if len(k.HelmCharts) == 0 || !b.options.EnableHelm {
		return nil
	}
	home, err := b.newScratch()
	if err != nil {
		return err
	}
	own := *cmp.Or(k.HelmGlobals, &types.HelmGlobals{})
	k.HelmGlobals = &types.HelmGlobals{ChartHome: home}
	for i, chart := range k.HelmCharts {
		folder := chartFolder(dir, own, chart)
		copied := chartFolder(dir, *k.HelmGlobals, chart)
		// kustomize would look for the default values in the new chartHome, which its load restrictor forbids.
		k.HelmCharts[i].ValuesFile = cmp.Or(chart.ValuesFile, filepath.Join(folder, "values.yaml"))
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
		if err != nil {
			return err
		}
	}
	return nil
}

// pull unpacks a chart into copied, and shows it at the folder where kustomize would have saved it.
func (b *build) pull(name string, chart types.HelmChart, folder, copied string) error {
	wanted := helm.Dependency{Repository: chart.Repo, Name: chart.Name, Version: chart.Version}
	if chart.Devel {
		wanted.Version = cmp.Or(wanted.Version, ">0.0.0-0")
	}
	archive, err := helm.Download(b.ctx, b.Downloads, name, wanted)
	if err != nil {
		return err
	}
	b.mounts = append(b.mounts, mount{at: folder, actual: copied, name: "the chart " + chart.Name})
	return helm.Unpack(archive, copied)
}

// checkSchemas notes that the HelmProxy will skip a chart's schemas. Without a proxy, it refuses what that would have handled.
func (b *build) checkSchemas(name, chart string) error {
	remote, err := helm.CheckSchemas(chart, b.Root != "")
	switch {
	case err != nil || remote == "" || b.Downloads == nil:
		return err
	case !b.hasHelmProxy:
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
