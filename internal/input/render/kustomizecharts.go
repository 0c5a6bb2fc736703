package render

import (
	"cmp"
	"os"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/types"
)

// downloadCharts gives the kustomization a temporary chartHome that has all of its helmCharts,
// so that kustomize pulls none into the repository.
func (f *kustomizeFiles) downloadCharts(dir, name string, k *types.Kustomization) error {
	if len(k.HelmCharts) == 0 || !f.options.Kustomize.EnableHelm {
		return nil
	}
	home, err := os.MkdirTemp("", "preadmit-helm-")
	if err != nil {
		return err
	}
	f.scratch = append(f.scratch, home)
	own := *cmp.Or(k.HelmGlobals, &types.HelmGlobals{})
	k.HelmGlobals = &types.HelmGlobals{ChartHome: home}
	for i, chart := range k.HelmCharts {
		folder, copied := chartFolder(dir, own, chart), chartFolder(dir, *k.HelmGlobals, chart)
		// kustomize would look for the default in the new home, where it may not read.
		k.HelmCharts[i].ValuesFile = cmp.Or(chart.ValuesFile, filepath.Join(folder, "values.yaml"))
		switch {
		case isDir(copied):
		case isDir(folder):
			err = copyTree(f.ctx, folder, copied)
		case chart.Repo == "":
			err = inputError(name, "the chart %q has no repo, and is not at %s", chart.Name, displayPath(folder))
		default:
			err = f.pull(name, chart, folder, copied)
		}
		if err == nil {
			err = f.checkSchemas(name, copied)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pull unpacks a chart into copied, and shows it at the folder where kustomize would have saved it.
func (f *kustomizeFiles) pull(name string, chart types.HelmChart, folder, copied string) error {
	wanted := dependency{Repository: chart.Repo, Name: chart.Name, Version: chart.Version}
	if chart.Devel {
		wanted.Version = cmp.Or(wanted.Version, ">0.0.0-0")
	}
	archive, err := downloadChart(f.ctx, f.options.Downloads, name, wanted)
	if err != nil {
		return err
	}
	f.mounts = append(f.mounts, mount{at: folder, actual: copied, name: "the chart " + chart.Name})
	return UnpackChart(archive, copied)
}

// checkSchemas tells what the guard will do with a chart's schemas, or stands in for it.
func (f *kustomizeFiles) checkSchemas(name, chart string) error {
	remote, err := checkSchemas(chart, f.options.Root != "")
	switch {
	case err != nil || remote == "" || f.options.Downloads == nil:
		return err
	case !f.guarded:
		return inputError(name, "%s refers to a URL, which Helm would download by itself", remote)
	}
	f.notes = append(f.notes, uncheckedValues(name, remote))
	return nil
}

// chartFolder is where kustomize looks for a chart before it pulls it.
func chartFolder(dir string, globals types.HelmGlobals, chart types.HelmChart) string {
	home := from(dir, cmp.Or(globals.ChartHome, types.HelmDefaultHome))
	if chart.Version != "" && chart.Repo != "" {
		home = filepath.Join(home, chart.Name+"-"+chart.Version)
	}
	return filepath.Join(home, chart.Name)
}
