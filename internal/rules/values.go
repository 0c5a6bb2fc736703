package rules

import (
	"path/filepath"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/input/render/helm/usage"
	"github.com/preadmit/preadmit/internal/manifest"
)

// ValuesApp returns the app of the role Values for a release. Its object has none of the values, which may be secret.
func ValuesApp(release string, unread []deploy.UnreadValue, settings config.Config) deploy.App {
	object := map[string]any{"apiVersion": config.APIVersion, "kind": "HelmValues", "metadata": map[string]any{"name": release}}
	return deploy.App{Role: deploy.Values, UnreadValues: unread, Settings: settings, Sources: []manifest.Source{{Data: manifest.YAML(object)}}}
}

// SlipsApp returns the app of the role Values for some slips of one file. Its object is named after the file.
func SlipsApp(slips []deploy.Slip, settings config.Config) deploy.App {
	metadata := map[string]any{"name": filepath.Base(slips[0].Position.File)}
	object := map[string]any{"apiVersion": config.APIVersion, "kind": "File", "metadata": metadata}
	return deploy.App{Role: deploy.Values, Slips: slips, Settings: settings, Sources: []manifest.Source{{Data: manifest.YAML(object)}}}
}

// unreadIn takes the example's field values for what a chart is given, and its second file for the chart's only template.
func unreadIn(e rule.Example) ([]deploy.UnreadValue, error) {
	example, err := manifest.ReadMap(manifest.Source{Data: e.Text})
	if err != nil {
		return nil, err
	}
	values := example.Get("values").Map()
	reads, _ := usage.Of(&usage.Chart{Templates: map[string]string{"templates/web.yaml": string(e.Old)}}, values)
	return reads.Judge(values, "").Unread, nil
}
