// Package helm has the rules about what a chart is given.
package helm

import (
	"embed"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

//go:embed examples
var examples embed.FS

// Group is the rules of this package.
var Group = &rule.Group{Name: "helm", Rules: []*rule.Rule{unreadValue, droppedValues}, Examples: examples}

var unreadValue = &rule.Rule{
	ID:      "helm/unread-value",
	Summary: "In check and plan, a key in the values, parameters or value files should be one that the chart reads.",
	Reason: "Helm takes any key, so one that no template reads does nothing, and the chart's default is deployed. A key that is read " +
		"only behind a switch that is off counts as read. So do the keys of a map that the chart passes on whole, a key that holds a " +
		"YAML anchor, and one that another app gets from the same place and reads. An empty value, and one that repeats the chart's " +
		"default, asks for nothing.",
	Upstream: "Helm 3.19 and 4.2",
	Link:     "https://helm.sh/docs/chart_template_guide/values_files/",
	WayOut:   "Compare the key with the values.yaml of this version of the chart, and correct or remove it.",
	Phase:    rule.Judge,
	Roles:    []deploy.Role{deploy.Values},
	Run: func(pass *rule.Pass) {
		for _, unread := range pass.App.UnreadValues {
			pass.Report(manifest.Field{Path: unread.Key}, rule.Warning("no template reads this key, so it does nothing%s", hint(unread)))
		}
	},
}

func hint(unread deploy.UnreadValue) string {
	switch {
	case len(unread.Likely) == 0:
		return ""
	case unread.Likely.Last().Key != unread.Key.Last().Key && len(unread.Likely) > len(unread.Key):
		return "; a dot is part of a key, so write " + unread.Likely.String() + " as nested keys"
	}
	return "; did you mean " + unread.Likely.String() + "?"
}
