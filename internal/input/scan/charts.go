package scan

import (
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/internal/input/render/directory"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

func isChart(dir string) bool { return paths.IsFile(filepath.Join(dir, paths.ChartFile)) }

// chartOf returns the chart that renders a path, which for a subchart is its parent; or "".
func chartOf(real string) string {
	chart := ""
	for dir := range paths.Upwards(real) {
		if isChart(dir) && (chart == "" || filepath.Dir(chart) == filepath.Join(dir, "charts")) {
			chart = dir
		}
	}
	return chart
}

// isRendered reports whether path is in one of the folders that Helm renders.
func isRendered(chart, path string) bool {
	holdsPath := func(folder string) bool { return paths.Within(filepath.Join(chart, folder), path) }
	return holdsPath("templates") || holdsPath("crds") || holdsPath("charts")
}

// isExtraValueFile knows values-prod.yaml, prod-values.yaml, values/prod.yaml and ci/ha-values.yaml.
func isExtraValueFile(chart, path string) bool {
	below, _ := filepath.Rel(chart, path)
	extension := filepath.Ext(below)
	isYAML := extension == ".yaml" || extension == ".yml"
	return isYAML && strings.Contains(below, "values") && below != "values.yaml" && !isRendered(chart, path)
}

// isExampleOfChart reports whether a file in a chart's folder is a manifest that Helm does not render.
func (s *search) isExampleOfChart(e entry) bool {
	if isRendered(e.chart, e.real) || filepath.Base(e.real) == paths.ChartFile {
		return false
	}
	source, err := manifest.ReadFile(e.real, s.options.MaxSize)
	return err == nil && directory.Classify(source) == directory.Manifests && !strings.Contains(string(source.Data), "{{")
}

func isLibrary(chart string, limit int64) bool {
	source, _ := manifest.ReadFile(filepath.Join(chart, paths.ChartFile), limit) // Rendering reports the fault.
	metadata, err := manifest.ReadMap(source)
	return err == nil && metadata.Get("type").Text() == "library"
}
