package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Filter runs as a KRM function on a ResourceList, and as a filter on anything else.
// The app has one source. A functionConfig overrides the app's settings, and is overridden by overrides.
//
// With ErrRefused come the records and, for a ResourceList only, the output that carries them.
func Filter(ctx context.Context, app deploy.App, overrides config.Config) (manifest.Text, []finding.Record, error) {
	defaults := app.Settings
	app.Settings = defaults.Merge(overrides)
	streams, err := open(&app)
	if err != nil {
		return nil, nil, err
	}
	if list := streams[0].ResourceList(); list != nil {
		own, err := config.FromObject(list, manifest.Keys("functionConfig"))
		if err != nil {
			return nil, nil, err
		}
		app.Settings = defaults.Merge(own).Merge(overrides)
		app.SavesSources = true
	}
	result, err := New().edit(ctx, &app, streams)
	if err == nil {
		err = Judge(ctx, result)
	}
	if err != nil {
		return nil, nil, err
	}
	list := streams[0].ResourceList()
	if list == nil {
		text, err := result.Output()
		return text, result.Records(), err
	}
	records := slices.Concat(result.noteRecords(), addResults(list, result.Objects))
	text, err := manifest.Join(result.Streams)
	if err == nil && result.Failed() {
		err = ErrRefused
	}
	return text, records, err
}

// addResults writes the records into the ResourceList, after the results that came with it.
// It returns them with the files that the caller names in place of lines of the ResourceList.
func addResults(list *manifest.Object, objects []*manifest.Object) []finding.Record {
	incoming := map[string]bool{}
	for _, result := range list.Get("results").Items() {
		incoming[manifest.Inline(result.Value)] = true
	}
	var records []finding.Record
	for _, o := range objects {
		for _, record := range o.Records {
			if result := resultOf(record, o); len(incoming) == 0 || !incoming[manifest.Inline(result)] {
				list.Append(manifest.Keys("results"), result)
			}
			if path := placeAnnotation(o, "path"); path != "" {
				record.Position = finding.Position{File: path}
			}
			records = append(records, record)
		}
	}
	return records
}

// resultOf spells a record as the KRM function specification does.
func resultOf(record finding.Record, o *manifest.Object) map[string]any {
	ref := record.Object
	result := framework.Result{
		Message: record.Message, Severity: framework.Severity(record.Severity),
		ResourceRef: &yaml.ResourceIdentifier{
			TypeMeta: yaml.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind},
			NameMeta: yaml.NameMeta{Name: ref.Name, Namespace: ref.Namespace},
		},
		Tags: map[string]string{"rule": record.Rule, "change": string(record.Change), "wayOut": record.WayOut},
	}
	maps.DeleteFunc(result.Tags, func(_, value string) bool { return value == "" })
	if record.Field != "" {
		result.Field = &framework.Field{Path: record.Field, CurrentValue: record.Old, ProposedValue: record.New}
	}
	value, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&result) // Every part has a JSON form.
	if path := placeAnnotation(o, "path"); path != "" {
		// framework.File would leave out an index of 0.
		index, _ := strconv.ParseInt(placeAnnotation(o, "index"), 10, 32)
		value["file"] = map[string]any{"path": path, "index": index}
	}
	return value
}

func placeAnnotation(o *manifest.Object, name string) string {
	return cmp.Or(o.Annotation("internal.config.kubernetes.io/"+name), o.Annotation("config.kubernetes.io/"+name))
}
