package prometheus

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// monitorSkipped ends the message of a fault for which the operator leaves a monitor out.
const monitorSkipped = ", so the operator skips the whole monitor"

var (
	ServiceMonitorKinds = []schema.GroupKind{KindServiceMonitor, kindAzureServiceMonitor}
	// monitorKinds are what a Prometheus selects.
	monitorKinds = []schema.GroupKind{KindServiceMonitor, KindPodMonitor, KindProbe, kindScrapeConfig}
	// targetMonitorKinds find their targets with selector and namespaceSelector.
	targetMonitorKinds = []schema.GroupKind{KindServiceMonitor, KindPodMonitor, kindAzureServiceMonitor, kindAzurePodMonitor}
)

// endpointsOf returns the maps of a monitor that each hold one set of scrape settings.
func endpointsOf(monitor *manifest.Object) []manifest.Field {
	switch monitor.Kind().Kind {
	case KindServiceMonitor.Kind:
		return monitor.Get("spec", "endpoints").Items()
	case KindPodMonitor.Kind:
		return monitor.Get("spec", "podMetricsEndpoints").Items()
	}
	return monitor.Get().Select("spec")
}

// TargetNamespaces returns where a ServiceMonitor or PodMonitor looks for its targets.
func TargetNamespaces(pass *rule.Pass, monitor *manifest.Object) []string {
	selector := monitor.Get("spec", "namespaceSelector")
	if selector.Get("any").IsTrue() {
		return []string{inventory.EveryNamespace}
	}
	if names := selector.Get("matchNames").Texts(); len(names) > 0 {
		return names
	}
	return []string{monitor.LiveNamespace()}
}
