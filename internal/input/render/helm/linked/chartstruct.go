package linked

import (
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// In Helm 3 .Chart is a struct, so a misspelled field such as .Chart.appVersion fails. Helm 4's engine makes it a map,
// and has no hook for that. So a template that runs before all others puts the struct in.

// firstTemplate prints nothing. The engine starts with the deepest path.
var firstTemplate = &common.File{Name: "templates/" + strings.Repeat("first/", 100) + "chart.yaml", Data: []byte("{{ useChartStructs . }}")}

type chartStruct struct {
	chart.Metadata
	IsRoot bool
}

func addChartStructs(c *chart.Chart, functions template.FuncMap) *chart.Chart {
	functions["useChartStructs"] = func(top map[string]any) string {
		setChartStruct(c, top)
		return ""
	}
	extended := *c
	extended.Templates = append([]*common.File{firstTemplate}, c.Templates...)
	return &extended
}

func setChartStruct(c *chart.Chart, top map[string]any) {
	top["Chart"] = chartStruct{*c.Metadata, c.IsRoot()}
	subcharts := top["Subcharts"].(map[string]any)
	for _, subchart := range c.Dependencies() {
		setChartStruct(subchart, subcharts[subchart.Name()].(map[string]any))
	}
}
