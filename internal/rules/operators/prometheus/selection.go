package prometheus

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

var skippedByPrometheus = &rule.Rule{
	ID:      "prometheus/server-settings",
	Summary: "Warns of a monitor that does not suit the Prometheus in the input that selects it.",
	Reason: "The operator skips a monitor for one Prometheus when its scrapeTimeout is above the interval that it inherits, its scrapeClass is not defined there, " +
		"it reads files under arbitraryFSAccessThroughSMs.deny, or a relabel action or label name needs a newer Prometheus. " +
		"Under ignoreNamespaceSelectors, a monitor that looks only in other namespaces is made to look in its own.",
	Upstream: prometheusUpstream,
	Link:     prometheusSource + "pkg/prometheus/resource_selector.go",
	WayOut:   "Change the monitor or the Prometheus so that they agree.",
	Phase:    rule.Judge,
	Kinds:    monitorKinds,
	Reads:    ScraperKinds,
	Run:      checkAgainstPrometheus,
}

func checkAgainstPrometheus(pass *rule.Pass) {
	checked := map[scraperSettings]bool{}
	for _, s := range ScrapersOf(pass, pass.Object) {
		if !s.IsPrometheus || checked[s.scraperSettings] {
			continue
		}
		checked[s.scraperSettings] = true
		if violations := violationsUnder(s.scraperSettings, pass.Object); len(violations) > 0 {
			pass.ReportAll(violations, rule.Warning, fmt.Sprintf("%s for %s", monitorSkipped, s.object.Ref()))
		}
		home, names := pass.Object.LiveNamespace(), TargetNamespaces(pass, pass.Object)
		if s.ignoresNamespaceSelectors && home != "" && !slices.Contains(names, home) && !slices.Contains(names, inventory.EveryNamespace) {
			pass.Report(pass.Get("spec", "namespaceSelector"), rule.Warning("%s sets ignoreNamespaceSelectors, so it looks in %s and not in %s", s.object.Ref(), home, rule.InWords(names)))
		}
	}
}

func violationsUnder(settings scraperSettings, monitor *manifest.Object) []rule.Violation {
	var violations []rule.Violation
	inherited := cmp.Or(settings.interval, "30s")
	for _, endpoint := range endpointsOf(monitor) {
		if timeout := endpoint.Get("scrapeTimeout"); intervalOf(monitor, endpoint).IsBlankText() && isLongerDuration(timeout.Text(), inherited) {
			violations = append(violations, rule.Violation{At: timeout, Message: fmt.Sprintf("scrapeTimeout %s is longer than the inherited scrapeInterval %s", timeout.Text(), inherited)})
		}
		if settings.deniesFiles && monitor.Kind().GroupKind() == KindServiceMonitor {
			for _, file := range endpoint.Select("bearerTokenFile", "tlsConfig.caFile", "tlsConfig.certFile", "tlsConfig.keyFile") {
				if file.Text() != "" {
					violations = append(violations, rule.Violation{At: file, Message: "arbitraryFSAccessThroughSMs.deny forbids " + file.Key()})
				}
			}
		}
	}
	if class := monitor.Get("spec", "scrapeClass"); class.Text() != "" && !strings.Contains(settings.classes, strconv.Quote(class.Text())) {
		violations = append(violations, rule.Violation{At: class, Message: fmt.Sprintf("scrape class %q is not defined", class.Text())})
	}
	if prometheus := legacyPrometheus(settings.version); prometheus != nil {
		for _, config := range RelabelConfigsOf(monitor) {
			violations = append(violations, relabelVersionViolations(config, prometheus)...)
		}
	}
	return violations
}

var unselectedMonitor = &rule.Rule{
	ID:      "prometheus/unselected-monitor",
	Summary: "Warns of a monitor that no Prometheus in the input selects.",
	Reason: "A Prometheus picks monitors by their labels, and looks only in its own namespace unless it has a namespace selector. Nothing reports a monitor that none picks. " +
		"The rule is silent when the input has no Prometheus, or has another reader of monitors: a MetricsInstance that selects it, a target allocator or a VMAgent.",
	Upstream: prometheusUpstream,
	Link:     prometheusSource + "pkg/prometheus/resource_selector.go",
	WayOut:   "Give the monitor the labels that the Prometheus selects, or widen the Prometheus's selectors.",
	Phase:    rule.Judge,
	Kinds:    monitorKinds,
	Reads:    slices.Concat(ScraperKinds, []schema.GroupKind{kindVMAgent, kindCollector, kindTargetAllocator}),
	Run:      checkMonitorIsSelected,
}

func checkMonitorIsSelected(pass *rule.Pass) {
	prometheus := inventory.Memo(pass.Objects, "the Prometheus to compare with", func() *manifest.Object { return soleReaderOfMonitors(pass) })
	if prometheus == nil || len(ScrapersOf(pass, pass.Object)) > 0 {
		return
	}
	objectsKey, namespacesKey := monitorSelectorKeys(pass.Object.Kind().GroupKind())
	stated, own := prometheus.Get("spec", objectsKey), pass.Get("metadata", "labels")
	const cause = "no Prometheus in the input selects this monitor: %s "
	switch selector, err := inventory.LabelSelectorAt(stated); {
	case err != nil:
		pass.Report(own, rule.Warning(cause+"has a %s that does not parse", prometheus.Ref(), objectsKey))
	case !stated.IsSet():
		pass.Report(own, rule.Warning(cause+"has no %s", prometheus.Ref(), objectsKey))
	case !selector.Matches(labels.Set(own.TextMap())):
		pass.Report(own, rule.Warning(cause+"has the %s %s", prometheus.Ref(), objectsKey, selector))
	default:
		pass.Report(pass.Get("metadata", "namespace"), rule.Warning(cause+"does not look in this namespace (%s)", prometheus.Ref(), namespacesKey))
	}
}

// soleReaderOfMonitors returns the input's first Prometheus, or nil if something reads monitors by rules of its own.
func soleReaderOfMonitors(pass *rule.Pass) *manifest.Object {
	servers := slices.Concat(pass.Objects.OfKind(kindPrometheus), pass.Objects.OfKind(kindPrometheusAgent))
	if len(servers) == 0 || len(pass.Objects.OfKind(kindVMAgent)) > 0 {
		return nil
	}
	for _, o := range slices.Concat(pass.Objects.OfKind(kindCollector), pass.Objects.OfKind(kindTargetAllocator)) {
		allocator := o.Get("spec", "targetAllocator")
		if o.Get("spec", "prometheusCR", "enabled").IsTrue() || (allocator.Get("enabled").IsTrue() && allocator.Get("prometheusCR", "enabled").IsTrue()) {
			return nil
		}
	}
	return servers[0]
}
