package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

var skippedByPrometheus = &Rule{
	ID:      "prometheus/server-settings",
	Summary: "Warns of a monitor that does not suit the Prometheus in the input that selects it.",
	Reason: "The operator skips a monitor for one Prometheus when its scrapeTimeout is above the interval that it inherits, its scrapeClass is not defined there, " +
		"it reads files under arbitraryFSAccessThroughSMs.deny, or a relabel action or label name needs a newer Prometheus. " +
		"Under ignoreNamespaceSelectors, a monitor that looks only in other namespaces is made to look in its own.",
	Upstream: prometheusUpstream,
	WayOut:   "Change the monitor or the Prometheus so that they agree.",
	kinds:    monitorKinds,
	related:  true,
	apply:    checkAgainstPrometheus,
}

func checkAgainstPrometheus(c *Context) {
	checked := map[scraperSettings]bool{}
	for _, s := range c.scrapersOf(c.Object) {
		if !s.isPrometheus || checked[s.scraperSettings] {
			continue
		}
		checked[s.scraperSettings] = true
		if faults := faultsUnder(s.scraperSettings, c.Object); len(faults) > 0 {
			c.reportFaults(faults, Warning, fmt.Sprintf("%s for %s", monitorSkipped, s.object.Ref()))
		}
		home, names := c.NamespaceOf(c.Object), c.targetNamespaces(c.Object)
		if s.ignoresNamespaceSelectors && home != "" && !slices.Contains(names, home) && !slices.Contains(names, everyNamespace) {
			c.Report(c.Get("spec", "namespaceSelector"), Warning("%s sets ignoreNamespaceSelectors, so it looks in %s and not in %s", s.object.Ref(), home, inWords(names)))
		}
	}
}

func faultsUnder(settings scraperSettings, monitor *manifest.Object) []fault {
	var faults []fault
	inherited := cmp.Or(settings.interval, "30s")
	for _, endpoint := range endpointsOf(monitor) {
		if timeout := endpoint.Get("scrapeTimeout"); isBlankText(intervalOf(monitor, endpoint)) && isLongerDuration(timeout.Text(), inherited) {
			faults = append(faults, fault{timeout, fmt.Sprintf("scrapeTimeout %s is longer than the inherited scrapeInterval %s", timeout.Text(), inherited)})
		}
		if settings.deniesFiles && monitor.Kind().GroupKind() == kindServiceMonitor {
			for _, file := range fieldsAt(endpoint, "bearerTokenFile", "tlsConfig.caFile", "tlsConfig.certFile", "tlsConfig.keyFile") {
				if file.Text() != "" {
					faults = append(faults, fault{file, "arbitraryFSAccessThroughSMs.deny forbids " + file.Key()})
				}
			}
		}
	}
	if class := monitor.Get("spec", "scrapeClass"); class.Text() != "" && !strings.Contains(settings.classes, strconv.Quote(class.Text())) {
		faults = append(faults, fault{class, fmt.Sprintf("scrape class %q is not defined", class.Text())})
	}
	if prometheus := legacyPrometheus(settings.version); prometheus != nil {
		for _, config := range relabelConfigsOf(monitor) {
			faults = append(faults, relabelVersionFaults(config, prometheus)...)
		}
	}
	return faults
}

var unselectedMonitor = &Rule{
	ID:      "prometheus/unselected-monitor",
	Summary: "Warns of a monitor that no Prometheus in the input selects.",
	Reason: "A Prometheus picks monitors by their labels, and looks only in its own namespace unless it has a namespace selector. Nothing reports a monitor that none picks. " +
		"The rule is silent when the input has no Prometheus, or has another reader of monitors: a MetricsInstance that selects it, a target allocator or a VMAgent.",
	Upstream: prometheusUpstream,
	WayOut:   "Give the monitor the labels that the Prometheus selects, or widen the Prometheus's selectors.",
	kinds:    monitorKinds,
	related:  true,
	apply:    checkMonitorIsSelected,
}

func checkMonitorIsSelected(c *Context) {
	prometheus := memo(c.Index, "the Prometheus to compare with", c.soleReaderOfMonitors)
	if prometheus == nil || len(c.scrapersOf(c.Object)) > 0 {
		return
	}
	objectsKey, namespacesKey := monitorSelectorKeys(c.Object.Kind().GroupKind())
	stated, own := prometheus.Get("spec", objectsKey), c.Get("metadata", "labels")
	const cause = "no Prometheus in the input selects this monitor: %s "
	switch selector, err := labelSelectorAt(stated); {
	case err != nil:
		c.Report(own, Warning(cause+"has a %s that does not parse", prometheus.Ref(), objectsKey))
	case !stated.IsSet():
		c.Report(own, Warning(cause+"has no %s", prometheus.Ref(), objectsKey))
	case !selector.Matches(labels.Set(own.TextMap())):
		c.Report(own, Warning(cause+"has the %s %s", prometheus.Ref(), objectsKey, selector))
	default:
		c.Report(c.Get("metadata", "namespace"), Warning(cause+"does not look in this namespace (%s)", prometheus.Ref(), namespacesKey))
	}
}

// soleReaderOfMonitors returns the input's first Prometheus, or nil if something reads monitors by rules of its own.
func (c *Context) soleReaderOfMonitors() *manifest.Object {
	servers := slices.Concat(c.Index.OfKind(kindPrometheus), c.Index.OfKind(kindPrometheusAgent))
	if len(servers) == 0 || len(c.Index.OfKind(schema.GroupKind{Group: "operator.victoriametrics.com", Kind: "VMAgent"})) > 0 {
		return nil
	}
	for _, o := range slices.Concat(c.Index.OfKind(kindCollector), c.Index.OfKind(kindTargetAllocator)) {
		allocator := o.Get("spec", "targetAllocator")
		if o.Get("spec", "prometheusCR", "enabled").IsTrue() || (allocator.Get("enabled").IsTrue() && allocator.Get("prometheusCR", "enabled").IsTrue()) {
			return nil
		}
	}
	return servers[0]
}
