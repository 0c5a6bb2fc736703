package rules

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

const prometheusUpstream = "Prometheus Operator 0.93.0"

// scraper is a Prometheus, PrometheusAgent or MetricsInstance as it stands to one kind of monitor.
type scraper struct {
	object   *manifest.Object
	monitors childSelector
	scraperSettings
}

// scraperSettings are what decides how a scraper treats the monitors that it selects.
type scraperSettings struct {
	isPrometheus      bool
	version, interval string
	// classes holds the name of each scrape class, quoted.
	classes                   string
	deniesFiles               bool
	ignoresNamespaceSelectors bool
	enforcesNamespaceLabel    bool
}

// selectingScraper is a scraper that selects a monitor, or may.
type selectingScraper struct {
	*scraper
	certainty certainty
}

// scrapersOf returns the scrapers in the input that select the monitor or may. Of several alike, it returns one.
func (c *Context) scrapersOf(monitor *manifest.Object) []selectingScraper {
	kind := monitor.Kind().GroupKind()
	return memo(c.Index, kind, func() map[*manifest.Object][]selectingScraper {
		selecting := map[*manifest.Object][]selectingScraper{}
		for _, s := range c.distinctScrapers(kind) {
			for selected, answer := range c.children(s.monitors, kind) {
				selecting[selected] = append(selecting[selected], selectingScraper{s, answer})
			}
		}
		return selecting
	})[monitor]
}

func (c *Context) distinctScrapers(monitors schema.GroupKind) []*scraper {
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
		for _, o := range c.Index.OfKind(kind) {
			spec := o.Get("spec")
			selector, selects := childSelectorAt(spec.Get(objectsKey), spec.Get(namespacesKey), c.NamespaceOf(o))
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
	for _, name := range fieldsAt(spec, "scrapeClasses[].name") {
		classes.WriteString(strconv.Quote(name.Text()))
	}
	return scraperSettings{
		isPrometheus:              o.Kind().Group == prometheusGroup,
		version:                   spec.Get("version").Text(),
		interval:                  spec.Get("scrapeInterval").Text(),
		classes:                   classes.String(),
		deniesFiles:               spec.Get("arbitraryFSAccessThroughSMs", "deny").IsTrue(),
		ignoresNamespaceSelectors: spec.Get("ignoreNamespaceSelectors").IsTrue(),
		enforcesNamespaceLabel:    spec.Get("enforcedNamespaceLabel").Text() != "",
	}
}
