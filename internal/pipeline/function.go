package pipeline

import (
	"cmp"
	"context"
	"maps"
	"strconv"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules"
)

// Function runs as a KRM function on a ResourceList, and as a filter on anything else.
// A functionConfig overrides below and is overridden by above.
//
// With ErrRefused come the records and, for a ResourceList only, the output that carries them.
func Function(ctx context.Context, host rules.Host, source manifest.Source, below, above config.Config) (manifest.Text, []manifest.Record, error) {
	stream, err := open(source, below.Merge(above))
	if err != nil {
		return nil, nil, err
	}
	if list := stream.ResourceList(); list != nil {
		own, err := config.FromObject(list, manifest.Keys("functionConfig"))
		if err != nil {
			return nil, nil, err
		}
		below, host.SavesSources = below.Merge(own), true
	}
	p, err := New(below.Merge(above))
	if err != nil {
		return nil, nil, err
	}
	result, err := p.run(ctx, host, []*manifest.Stream{stream})
	if err != nil {
		return nil, nil, err
	}
	list := stream.ResourceList()
	if list == nil {
		text, err := result.Output()
		return text, result.Records, err
	}
	records := addResults(list, result.Objects)
	text, err := manifest.Join(result.Streams)
	if err == nil && result.Failed {
		err = ErrRefused
	}
	return text, records, err
}

// addResults writes the records into the ResourceList, after the results that came with it.
// It returns them with the files that the host names in place of lines of the ResourceList.
func addResults(list *manifest.Object, objects []*manifest.Object) []manifest.Record {
	incoming := map[string]bool{}
	for _, result := range list.Get("results").Items() {
		incoming[manifest.Inline(result.Value)] = true
	}
	var records []manifest.Record
	for _, o := range objects {
		for _, record := range o.Records {
			if result := resultOf(record, o); len(incoming) == 0 || !incoming[manifest.Inline(result)] {
				list.Append(manifest.Keys("results"), result)
			}
			if path := hostAnnotation(o, "path"); path != "" {
				record.Position = manifest.Position{File: path}
			}
			records = append(records, record)
		}
	}
	return records
}

// resultOf spells a record as the KRM function specification does.
func resultOf(record manifest.Record, o *manifest.Object) map[string]any {
	ref := record.Object
	result := map[string]any{
		"message":     record.Message,
		"severity":    string(record.Severity),
		"resourceRef": given(map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind, "namespace": ref.Namespace, "name": ref.Name}),
		"tags":        given(map[string]any{"rule": record.Rule, "change": string(record.Change), "wayOut": record.WayOut}),
	}
	if record.Field != "" {
		field := map[string]any{"path": record.Field}
		if record.Old != nil {
			field["currentValue"] = record.Old
		}
		if record.New != nil {
			field["proposedValue"] = record.New
		}
		result["field"] = field
	}
	if path := hostAnnotation(o, "path"); path != "" {
		index, _ := strconv.ParseInt(hostAnnotation(o, "index"), 10, 32)
		result["file"] = map[string]any{"path": path, "index": index}
	}
	return result
}

func given(fields map[string]any) map[string]any {
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == "" })
	return fields
}

func hostAnnotation(o *manifest.Object, name string) string {
	return cmp.Or(o.Annotation("internal.config.kubernetes.io/"+name), o.Annotation("config.kubernetes.io/"+name))
}
