package rules

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// monitorSkipped ends the message of a fault for which the operator leaves a monitor out.
const monitorSkipped = ", so the operator skips the whole monitor"

var (
	serviceMonitorKinds = []schema.GroupKind{kindServiceMonitor, kindAzureServiceMonitor}
	// monitorKinds are what a Prometheus selects.
	monitorKinds = []schema.GroupKind{kindServiceMonitor, kindPodMonitor, kindProbe, kindScrapeConfig}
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
