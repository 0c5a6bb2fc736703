package rules

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

var (
	serviceMonitorKinds = []schema.GroupKind{kindServiceMonitor, kindAzureServiceMonitor}
	// targetMonitorKinds find their targets with selector and namespaceSelector.
	targetMonitorKinds = []schema.GroupKind{kindServiceMonitor, kindPodMonitor, kindAzureServiceMonitor, kindAzurePodMonitor}
)

// endpointsOf returns the maps of a monitor that each hold one set of scrape settings.
func endpointsOf(monitor *manifest.Object) []manifest.Field {
	switch monitor.Kind().Kind {
	case kindServiceMonitor.Kind:
		return monitor.Get("spec", "endpoints").Items()
	case kindPodMonitor.Kind:
		return monitor.Get("spec", "podMetricsEndpoints").Items()
	}
	return fieldsAt(monitor.Get(), "spec")
}

// targetNamespaces returns where a ServiceMonitor or PodMonitor looks for its targets.
func (c *Context) targetNamespaces(monitor *manifest.Object) []string {
	selector := monitor.Get("spec", "namespaceSelector")
	if selector.Get("any").IsTrue() {
		return []string{everyNamespace}
	}
	if names := selector.Get("matchNames").Texts(); len(names) > 0 {
		return names
	}
	return []string{c.NamespaceOf(monitor)}
}

// keyReference is a {name, key} pair that points into a Secret or ConfigMap of the referring object's namespace.
type keyReference struct {
	at        manifest.Field
	kind      schema.GroupKind
	name, key string
}

// keyReferencesBelow finds references by their shape, so that those of newer releases are found too.
func keyReferencesBelow(roots ...manifest.Field) []keyReference {
	notReferences := []string{
		"relabelings", "metricRelabelings", "relabelingConfigs", "writeRelabelConfigs",
		"labels", "externalLabels", "params", "endpointParams", "headers", "matchLabels", "pipelineStages",
	}
	var references []keyReference
	for _, root := range roots {
		for _, at := range mapsBelow(root, notReferences...) {
			name, _ := at.Map()["name"].(string)
			if name == "" {
				continue
			}
			kind := kindSecret
			if at.Key() == "configMap" {
				kind = kindConfigMap
			}
			references = append(references, keyReference{at, kind, name, at.Get("key").Text()})
		}
	}
	return references
}
