package rule

import (
	"context"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
)

// managedNamespaces returns those that Argo CD itself applies, for the apps with managedNamespaceMetadata.
func (p *Pass) managedNamespaces() []*manifest.Object {
	if p.Host.Plan == nil {
		return nil
	}
	apps := map[string]*Scope{}
	for o := range p.Objects.All() {
		if scope := p.ScopeOf(o); scope.Host.Plan != nil {
			apps[scope.Host.Plan.App] = scope
		}
	}
	var namespaces []*manifest.Object
	for _, name := range slices.Sorted(maps.Keys(apps)) {
		plan := apps[name].Host.Plan
		managed := plan.Application.Get("spec", "syncPolicy", "managedNamespaceMetadata")
		if !managed.IsSet() || !slices.Contains(plan.SyncOptions, "CreateNamespace=true") || apps[name].Settings.Namespace == "" {
			continue
		}
		metadata := map[string]any{"name": apps[name].Settings.Namespace, "labels": managed.Get("labels").Value, "annotations": managed.Get("annotations").Value}
		text := manifest.YAML(map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
		if stream, err := manifest.Load(context.Background(), manifest.Source{Name: name, Data: text}); err == nil {
			namespaces = append(namespaces, stream.Objects()...)
		}
	}
	return namespaces
}
