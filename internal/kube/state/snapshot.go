package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

const snapshotKind = "Snapshot"

// SnapshotHeader is what a snapshot says about its cluster, besides the objects. The zero value stands for no snapshot.
type SnapshotHeader struct {
	KubeVersion string
	// CompleteKinds are those of which every object was saved.
	CompleteKinds []kschema.GroupKind
	// APIs lists everything that the cluster serves, or nothing.
	APIs []schema.API
	// Parameters are the queries of policy bindings for which every matching object was saved.
	Parameters []ParameterQuery

	// resources is an index of the APIs of a header that was read from a file.
	resources map[kschema.GroupVersionKind]string
}

// ParameterQuery is what a policy's binding asks for: a name or a label selector, in one namespace or in any.
type ParameterQuery struct {
	Kind                      kschema.GroupKind
	Namespace, Name, Selector string
}

// HasAll reports whether every object that a binding asks for as its parameters was saved.
func (h *SnapshotHeader) HasAll(query ParameterQuery) bool {
	return slices.Contains(h.CompleteKinds, query.Kind) || slices.Contains(h.Parameters, query)
}

// Serves reports whether the snapshot lists a kind, or could not read the kinds of its apiVersion.
func (h *SnapshotHeader) Serves(kind kschema.GroupVersionKind) bool {
	_, isListed := h.resources[kind]
	_, isUnread := h.resources[kind.GroupVersion().WithKind("")]
	return isListed || isUnread
}

// ResourceOf returns a listed kind's name in a URL, or "".
func (h *SnapshotHeader) ResourceOf(kind kschema.GroupVersionKind) string { return h.resources[kind] }

// Unsaved returns those of the kinds that the cluster may have and the snapshot did not save. It is nil with no snapshot.
func (h *SnapshotHeader) Unsaved(kinds []kschema.GroupKind) []kschema.GroupKind {
	if h.KubeVersion == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(kinds), func(kind kschema.GroupKind) bool {
		isServed := slices.ContainsFunc(h.APIs, func(api schema.API) bool { return api.Kind.GroupKind() == kind })
		return slices.Contains(h.CompleteKinds, kind) || (len(h.APIs) > 0 && !isServed)
	})
}

// Encode returns the content of [config.SnapshotFile]. It is marked as local config, so that it is harmless among manifests.
func (h *SnapshotHeader) Encode() []byte {
	spec := map[string]any{"kubeVersion": h.KubeVersion}
	var kinds []any
	for _, kind := range h.CompleteKinds {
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

// ReadSnapshotHeader reads a [config.SnapshotFile]. It ignores unknown fields, so that the format can grow.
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
	header := SnapshotHeader{KubeVersion: settings.KubeVersion, resources: map[kschema.GroupVersionKind]string{}}
	for _, kind := range o.Get("spec", "wholeKinds").Texts() {
		header.CompleteKinds = append(header.CompleteKinds, kschema.ParseGroupKind(kind))
	}
	for _, version := range o.Get("spec", "apis").Entries() {
		if version.Len() == 0 {
			header.APIs = append(header.APIs, schema.API{Kind: kschema.FromAPIVersionAndKind(version.Key(), "")})
		}
		for _, kind := range version.Entries() {
			header.APIs = append(header.APIs, schema.API{Kind: kschema.FromAPIVersionAndKind(version.Key(), kind.Key()), Resource: kind.Text()})
		}
	}
	for _, api := range header.APIs {
		header.resources[api.Kind] = api.Resource
	}
	for _, query := range o.Get("spec", "parameters").Items() {
		fields := query.TextMap()
		kind := kschema.ParseGroupKind(fields["kind"])
		header.Parameters = append(header.Parameters, ParameterQuery{kind, fields["namespace"], fields["name"], fields["selector"]})
	}
	return header, nil
}
