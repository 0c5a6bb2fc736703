package prometheus

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

const prometheusUpstream = "Prometheus Operator 0.93.0"

// scraper is a Prometheus, PrometheusAgent or MetricsInstance as it stands to one kind of monitor.
type scraper struct {
	object   *manifest.Object
	monitors inventory.ChildSelector
	scraperSettings
}

// scraperSettings are what decides how a scraper treats the monitors that it selects.
type scraperSettings struct {
	// IsPrometheus is false for a MetricsInstance.
	IsPrometheus      bool
	version, interval string
	// classes holds the name of each scrape class, quoted.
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

// ScrapersOf returns the scrapers in the input that select the monitor or may. Of several alike, it returns one.
func ScrapersOf(pass *rule.Pass, monitor *manifest.Object) []SelectingScraper {
	kind := monitor.Kind().GroupKind()
	return inventory.Memo(pass.Objects, kind, func() map[*manifest.Object][]SelectingScraper {
		selecting := map[*manifest.Object][]SelectingScraper{}
		for _, s := range distinctScrapers(pass, kind) {
			for selected, answer := range pass.Objects.Children(s.monitors, kind) {
				selecting[selected] = append(selecting[selected], SelectingScraper{s, answer})
			}
		}
		return selecting
	})[monitor]
}

func distinctScrapers(pass *rule.Pass, monitors schema.GroupKind) []*scraper {
	if monitors.Group != prometheusGroup {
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
			selector, selects := inventory.ChildSelectorAt(spec.Get(objectsKey), spec.Get(namespacesKey), o.LiveNamespace())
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
		IsPrometheus:              o.Kind().Group == prometheusGroup,
		version:                   spec.Get("version").Text(),
		interval:                  spec.Get("scrapeInterval").Text(),
		classes:                   classes.String(),
		deniesFiles:               spec.Get("arbitraryFSAccessThroughSMs", "deny").IsTrue(),
		ignoresNamespaceSelectors: spec.Get("ignoreNamespaceSelectors").IsTrue(),
		enforcesNamespaceLabel:    spec.Get("enforcedNamespaceLabel").Text() != "",
	}
}
