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
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var skippedByPrometheus = &rule.Rule{
	ID:      "prometheus/server-settings",
	Summary: "Warns of a monitor that does not suit the Prometheus in the input that selects it.",
	Reason: "The operator skips a monitor for one Prometheus when its scrapeTimeout is above the interval that it inherits, its " +
		"scrapeClass is not defined there, it reads files under arbitraryFSAccessThroughSMs.deny, or a relabel action or label name needs a " +
		"newer Prometheus. Under ignoreNamespaceSelectors, a monitor that looks only in other namespaces is made to look in its own.",
	Upstream: upstream,
	Link:     source + "pkg/prometheus/resource_selector.go",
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
			checks.ReportAll(pass, violations, rule.Warning, fmt.Sprintf("%s for %s", monitorSkipped, s.object.Ref()))
		}
		home := pass.Object.LiveNamespace()
		names := TargetNamespaces(pass.Object)
		if s.ignoresNamespaceSelectors && home != "" && !slices.Contains(names, home) && !slices.Contains(names, inventory.EveryNamespace) {
			pass.Report(pass.Get("spec", "namespaceSelector"), rule.Warning("%s sets ignoreNamespaceSelectors, so it looks in %s and not in %s",
				s.object.Ref(), home, rule.InWords(names)))
		}
	}
}

func violationsUnder(settings scraperSettings, monitor *manifest.Object) checks.Violations {
	var violations checks.Violations
	inherited := cmp.Or(settings.interval, "30s")
	for _, endpoint := range endpointsOf(monitor) {
		timeout := endpoint.Get("scrapeTimeout")
		if intervalOf(monitor, endpoint).IsBlankText() && isLongerDuration(timeout.Text(), inherited) {
			violations.Add(timeout, "scrapeTimeout %s is longer than the inherited scrapeInterval %s", timeout.Text(), inherited)
		}
		if settings.deniesFiles && monitor.Kind().GroupKind() == KindServiceMonitor {
			for _, file := range endpoint.Select("bearerTokenFile", "tlsConfig.caFile", "tlsConfig.certFile", "tlsConfig.keyFile") {
				if file.Text() != "" {
					violations.Add(file, "arbitraryFSAccessThroughSMs.deny forbids %s", file.Key())
				}
			}
		}
	}
	if class := monitor.Get("spec", "scrapeClass"); class.Text() != "" && !strings.Contains(settings.classes, strconv.Quote(class.Text())) {
		violations.Add(class, "scrape class %q is not defined", class.Text())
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
	Reason: "A Prometheus picks monitors by their labels, and looks only in its own namespace unless it has a namespace selector. Nothing " +
		"reports a monitor that none picks. The rule is silent when the input has no Prometheus, or has another reader of monitors: a " +
		"MetricsInstance that selects it, a target allocator or a VMAgent.",
	Upstream: upstream,
	Link:     source + "pkg/prometheus/resource_selector.go",
	WayOut:   "Give the monitor the labels that the Prometheus selects, or widen the Prometheus's selectors.",
	Phase:    rule.Judge,
	Kinds:    monitorKinds,
	Reads:    slices.Concat(ScraperKinds, []schema.GroupKind{kindVMAgent, kindCollector, kindTargetAllocator}),
	Run:      checkMonitorIsSelected,
}

func checkMonitorIsSelected(pass *rule.Pass) {
	prometheus := inventory.Memo(pass.Objects, "first Prometheus", func() *manifest.Object { return firstPrometheus(pass) })
	if prometheus == nil || len(ScrapersOf(pass, pass.Object)) > 0 {
		return
	}
	objectsKey, namespacesKey := monitorSelectorKeys(pass.Object.Kind().GroupKind())
	stated := prometheus.Get("spec", objectsKey)
	own := pass.Get("metadata", "labels")
	const cause = "no Prometheus in the input selects this monitor: %s "
	switch selector, err := inventory.LabelSelectorAt(stated); {
	case err != nil:
		pass.Report(own, rule.Warning(cause+"has a %s that does not parse", prometheus.Ref(), objectsKey))
	case !stated.IsSet():
		pass.Report(own, rule.Warning(cause+"has no %s", prometheus.Ref(), objectsKey))
	case !selector.Matches(labels.Set(own.TextMap())):
		pass.Report(own, rule.Warning(cause+"has the %s %s", prometheus.Ref(), objectsKey, selector))
	default:
		pass.Report(pass.Get("metadata", "namespace"),
			rule.Warning(cause+"does not look in this namespace (%s)", prometheus.Ref(), namespacesKey))
	}
}

// firstPrometheus returns the input's first Prometheus. It returns nil if a VMAgent or target allocator may read the monitors instead.
func firstPrometheus(pass *rule.Pass) *manifest.Object {
	servers := slices.Concat(pass.Objects.OfKind(kindPrometheus), pass.Objects.OfKind(kindPrometheusAgent))
	if len(servers) == 0 || len(pass.Objects.OfKind(kindVMAgent)) > 0 {
		return nil
	}
	for _, o := range slices.Concat(pass.Objects.OfKind(kindCollector), pass.Objects.OfKind(kindTargetAllocator)) {
		allocator := o.Get("spec", "targetAllocator")
		hasReadingAllocator := allocator.Get("enabled").IsTrue() && allocator.Get("prometheusCR", "enabled").IsTrue()
		if hasReadingAllocator || o.Get("spec", "prometheusCR", "enabled").IsTrue() {
			return nil
		}
	}
	return servers[0]
}

// scraper is a Prometheus, PrometheusAgent or MetricsInstance, with its selector for one kind of monitor.
type scraper struct {
	object   *manifest.Object
	monitors inventory.ScopedSelector
	scraperSettings
}

// scraperSettings are what decides how a scraper treats the monitors that it selects.
type scraperSettings struct {
	// IsPrometheus is false for a MetricsInstance.
	IsPrometheus      bool
	version, interval string
	// classes has the quoted name of each scrape class. It is a string so that the struct is comparable.
	classes                   string
	deniesFiles               bool
	ignoresNamespaceSelectors bool
	enforcesNamespaceLabel    bool
}

// SelectingScraper is a scraper that selects a monitor, or may.
type SelectingScraper struct {
	*scraper
	Certainty inventory.Certainty
}

// ScrapersOf returns the scrapers in the input that select the monitor or may.
// Of several with the same selector and settings, it returns only the first.
func ScrapersOf(pass *rule.Pass, monitor *manifest.Object) []SelectingScraper {
	kind := monitor.Kind().GroupKind()
	return inventory.Memo(pass.Objects, kind, func() map[*manifest.Object][]SelectingScraper {
		selecting := map[*manifest.Object][]SelectingScraper{}
		for _, s := range distinctScrapers(pass, kind) {
			for selected, answer := range pass.Objects.SelectedBy(s.monitors, kind) {
				selecting[selected] = append(selecting[selected], SelectingScraper{s, answer})
			}
		}
		return selecting
	})[monitor]
}

func distinctScrapers(pass *rule.Pass, monitors schema.GroupKind) []*scraper {
	if monitors.Group != apiGroup {
		return nil
	}
	type likeness struct {
		selector string
		settings scraperSettings
	}
	var scrapers []*scraper
	seen := map[likeness]bool{}
	objectsKey, namespacesKey := monitorSelectorKeys(monitors)
	for _, kind := range []schema.GroupKind{kindPrometheus, kindPrometheusAgent, kindMetricsInstance} {
		for _, o := range pass.Objects.OfKind(kind) {
			spec := o.Get("spec")
			selector, selects := inventory.ScopedSelectorAt(spec.Get(objectsKey), spec.Get(namespacesKey), o.LiveNamespace())
			if !selects {
				continue
			}
			if like := (likeness{selector.String(), scraperSettingsOf(o)}); !seen[like] {
				seen[like] = true
				scrapers = append(scrapers, &scraper{o, selector, like.settings})
			}
		}
	}
	return scrapers
}

// monitorSelectorKeys returns the fields with which a scraper picks monitors of a kind.
func monitorSelectorKeys(monitors schema.GroupKind) (objects, namespaces string) {
	prefix := strings.ToLower(monitors.Kind[:1]) + monitors.Kind[1:]
	return prefix + "Selector", prefix + "NamespaceSelector"
}

func scraperSettingsOf(o *manifest.Object) scraperSettings {
	spec := o.Get("spec")
	var classes strings.Builder
	for _, name := range spec.Select("scrapeClasses[].name") {
		classes.WriteString(strconv.Quote(name.Text()))
	}
	return scraperSettings{
		IsPrometheus:              o.Kind().Group == apiGroup,
		version:                   spec.Get("version").Text(),
		interval:                  spec.Get("scrapeInterval").Text(),
		classes:                   classes.String(),
		deniesFiles:               spec.Get("arbitraryFSAccessThroughSMs", "deny").IsTrue(),
		ignoresNamespaceSelectors: spec.Get("ignoreNamespaceSelectors").IsTrue(),
		enforcesNamespaceLabel:    spec.Get("enforcedNamespaceLabel").Text() != "",
	}
}
