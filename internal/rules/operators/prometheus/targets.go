package prometheus

import (
	"regexp"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

// monitorSkipped ends the message of a problem for which the operator ignores a monitor.
const monitorSkipped = ", so the operator skips the whole monitor"

func skipped(format string, args ...any) rule.Finding {
	return rule.Error(format+monitorSkipped, args...)
}

var (
	// ServiceMonitorKinds includes Azure's copy.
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
func TargetNamespaces(monitor *manifest.Object) []string {
	selector := monitor.Get("spec", "namespaceSelector")
	if selector.Get("any").IsTrue() {
		return []string{inventory.EveryNamespace}
	}
	if names := selector.Get("matchNames").Texts(); len(names) > 0 {
		return names
	}
	return []string{monitor.LiveNamespace()}
}

var monitorPort = &rule.Rule{
	ID:      "prometheus/monitor-port",
	Summary: "Warns of a ServiceMonitor port that none of its Services has.",
	Reason: "port is the name of a Service port: not its number, and not the container's name for it. With any other value the endpoint " +
		"has no targets, and nothing says so. The rule is silent when the monitor matches no Service in the input.",
	Upstream: upstream,
	Link:     source + "pkg/prometheus/promcfg.go",
	WayOut:   "Name the Service's port, and use that name.",
	Phase:    rule.Judge,
	Kinds:    ServiceMonitorKinds,
	Reads:    []schema.GroupKind{inventory.Service},
	Run:      checkMonitorPorts,
}

// portLabelPrefix turns a Service's port names into labels, so that one selector can ask for both labels and a port.
const portLabelPrefix = "port.preadmit.dev/"

func checkMonitorPorts(pass *rule.Pass) {
	selector, err := inventory.LabelSelectorAt(pass.Get("spec", "selector"))
	if err != nil || selector.Empty() || !pass.Get("spec", "selector").IsSet() {
		return
	}
	services := pass.Objects.IndexBy("Services by port", []schema.GroupKind{inventory.Service}, labelsAndPortsOf)
	namespaces := inventory.PossibleNamespaces(TargetNamespaces(pass.Object)...)
	match := services.First(selector, namespaces...)
	if match == nil {
		return
	}
	for _, port := range pass.Get("spec").Select("endpoints[].port") {
		// The name ends up in a regular expression, and some monitors rely on that.
		if port.Text() == "" || regexp.QuoteMeta(port.Text()) != port.Text() {
			continue
		}
		hasPort, err := labels.NewRequirement(portLabelPrefix+port.Text(), selection.Exists, nil)
		if err != nil || services.First(selector.Add(*hasPort), namespaces...) == nil {
			pass.Report(port, rule.Warning("no matched Service has a port named %q, so this endpoint has no targets; %s has %s",
				port.Text(), match.Object.Ref(), checks.DescribePorts(match.Object)))
		}
	}
}

func labelsAndPortsOf(service *manifest.Object) labels.Set {
	set := inventory.LabelsOf(service)
	for _, name := range service.Get("spec").Select("ports[].name") {
		set[portLabelPrefix+name.Text()] = ""
	}
	return set
}
