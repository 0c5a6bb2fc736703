package schema

import (
	"cmp"
	"fmt"
	"maps"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// SnapshotFile marks a folder as a snapshot and holds its header.
const SnapshotFile = "preadmit-snapshot.yaml"

const snapshotKind = "Snapshot"

// SnapshotHeader is what a snapshot knows about its cluster besides the CRDs.
type SnapshotHeader struct {
	KubeVersion string
	// WholeKinds are those of which every object was saved.
	WholeKinds []kschema.GroupKind
	// APIs is empty unless all that the cluster serves is known.
	APIs []API
	// Parameters are the queries of policy bindings whose every answer was saved.
	Parameters []ParameterQuery
}

// ParameterQuery is what a policy's binding asks for: a name or a label selector, in one namespace or in any.
type ParameterQuery struct {
	Kind                      kschema.GroupKind
	Namespace, Name, Selector string
}

// API is one kind in one version that a cluster serves. With no kind, it is a version whose kinds could not be read.
type API struct {
	Kind     kschema.GroupVersionKind
	Resource string
}

// Encode returns the content of [SnapshotFile]. It is marked as local config, so that it is harmless among manifests.
func (h SnapshotHeader) Encode() []byte {
	spec := map[string]any{"kubeVersion": h.KubeVersion}
	var kinds []any
	for _, kind := range h.WholeKinds {
		kinds = append(kinds, kind.String())
	}
	if len(kinds) > 0 {
		spec["wholeKinds"] = kinds
	}
	apis := map[string]any{}
	for _, api := range h.APIs {
		version := api.Kind.GroupVersion().String()
		if apis[version] == nil {
			apis[version] = map[string]any{}
		}
		if api.Kind.Kind != "" {
			apis[version].(map[string]any)[api.Kind.Kind] = api.Resource
		}
	}
	if len(apis) > 0 {
		spec["apis"] = apis
	}
	var queries []any
	for _, query := range h.Parameters {
		fields := map[string]any{"kind": query.Kind.String(), "namespace": query.Namespace, "name": query.Name, "selector": query.Selector}
		maps.DeleteFunc(fields, func(_ string, value any) bool { return value == "" })
		queries = append(queries, fields)
	}
	if len(queries) > 0 {
		spec["parameters"] = queries
	}
	return manifest.YAML(map[string]any{
		"apiVersion": config.APIVersion,
		"kind":       snapshotKind,
		"metadata":   map[string]any{"name": "cluster", "annotations": map[string]any{"config.kubernetes.io/local-config": "true"}},
		"spec":       spec,
	})
}

// ReadSnapshotHeader reads a [SnapshotFile]. It ignores fields that it does not know, so that the format can grow.
func ReadSnapshotHeader(path string) (SnapshotHeader, error) {
	source, err := manifest.ReadFile(path, 8<<20)
	if err != nil {
		return SnapshotHeader{}, manifest.InSetup(err)
	}
	o, err := manifest.ReadMap(source)
	if err != nil {
		return SnapshotHeader{}, manifest.InSetup(err)
	}
	if kind := o.Kind(); kind.GroupVersion().String() != config.APIVersion || kind.Kind != snapshotKind {
		return SnapshotHeader{}, fmt.Errorf("%s is not a %s %s; it may come from a newer preadmit", path, config.APIVersion, snapshotKind)
	}
	var settings config.Config
	version := o.Get("spec", "kubeVersion")
	if err := settings.Set("kubeVersion", cmp.Or(version.Text(), o.Typed(version.Path))); err != nil {
		return SnapshotHeader{}, fmt.Errorf("%s: %w", o.Position(version.Path), err)
	}
	header := SnapshotHeader{KubeVersion: settings.KubeVersion}
	for _, kind := range o.Get("spec", "wholeKinds").Texts() {
		header.WholeKinds = append(header.WholeKinds, kschema.ParseGroupKind(kind))
	}
	for _, version := range o.Get("spec", "apis").Entries() {
		if version.Len() == 0 {
			header.APIs = append(header.APIs, API{Kind: kschema.FromAPIVersionAndKind(version.Key(), "")})
		}
		for _, kind := range version.Entries() {
			header.APIs = append(header.APIs, API{kschema.FromAPIVersionAndKind(version.Key(), kind.Key()), kind.Text()})
		}
	}
	for _, query := range o.Get("spec", "parameters").Items() {
		fields := query.TextMap()
		header.Parameters = append(header.Parameters, ParameterQuery{kschema.ParseGroupKind(fields["kind"]), fields["namespace"], fields["name"], fields["selector"]})
	}
	return header, nil
}
