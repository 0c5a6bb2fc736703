package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

var monitorNamespace = &Rule{
	ID:      "prometheus/monitor-namespace",
	Summary: "Brings a ServiceMonitor or PodMonitor to the namespace of the Services or Pods that it matches.",
	Reason: "A monitor looks only in its own namespace, or in those of its namespaceSelector, and nothing reports that it finds no target there. " +
		"It is moved when all its matches are in one namespace, it refers to no Secret or ConfigMap, and every Prometheus in the input " +
		"that selects it would still do so. Otherwise, or with monitorNamespace: select, the namespaces are added to namespaceSelector.matchNames. " +
		"A move is a new object: Argo CD prunes the old one, and the new one says where it came from in the annotation preadmit.dev/moved-from. " +
		"A monitor that reaches a match, has an empty selector or matches nothing in the input is left alone.",
	Upstream: prometheusUpstream,
	WayOut:   "Put the monitor beside its targets, or list their namespace under spec.namespaceSelector.matchNames.",
	kinds:    targetMonitorKinds,
	related:  true,
	apply:    bringMonitorToTargets,
}

const movedFromAnnotation = "preadmit.dev/moved-from"

// mostAddedNamespaces bounds an edit. A selector that matches in more is too loose to guess from.
const mostAddedNamespaces = 20

// missedTargets are the matches of a monitor that reaches none of them.
type missedTargets struct {
	example    *manifest.Object
	namespaces []string
}

func (m missedTargets) String() string {
	return fmt.Sprintf("its selector matches only in %s (%s %s), where it does not look", inWords(m.namespaces), m.example.Kind().Kind, m.example.Name())
}

func bringMonitorToTargets(c *Context) {
	namespaceSelector := c.Get("spec", "namespaceSelector")
	missed, misses := c.findMissedTargets()
	if !misses || !isNamespaceSelector(namespaceSelector) || c.Get("metadata").Map() == nil {
		return
	}
	matchNames := namespaceSelector.Get("matchNames")
	if len(missed.namespaces) > mostAddedNamespaces {
		c.Report(namespaceSelector, Warning("the monitor finds no target: its selector matches in more than %d namespaces, and it looks in none of them", mostAddedNamespaces).
			WayOut("Narrow the selector, or set spec.namespaceSelector.any to true."))
		return
	}
	obstacle := c.obstacleToMove(missed.namespaces)
	if obstacle == "" {
		residents := c.monitorsByKey()
		residents[c.keyOf(c.Object)]--
		origin := cmp.Or(c.NamespaceOf(c.Object), "(no namespace)")
		c.Set(c.Get("metadata", "namespace"), missed.namespaces[0], Warning("moved the monitor to its targets: %s", missed))
		if at := c.Get("metadata", "annotations", movedFromAnnotation); c.canAnnotate(at, origin) {
			c.Set(at, origin, Info("noted the namespace that the monitor came from"))
		}
		residents[c.keyOf(c.Object)]++
		return
	}
	scrapers := c.scrapersOf(c.Object)
	if len(scrapers) > 0 && !slices.ContainsFunc(scrapers, func(s selectingScraper) bool { return !s.ignoresNamespaceSelectors }) {
		c.Report(namespaceSelector, Warning("the monitor finds no target: %s; %s sets ignoreNamespaceSelectors, and it was not moved because %s", missed, scrapers[0].object.Ref(), obstacle).
			WayOut("Put the monitor, and any Secret that it uses, beside its targets."))
		return
	}
	for _, namespace := range missed.namespaces {
		c.Append(matchNames, namespace, Warning("made the monitor look in %s: %s; it was not moved because %s", namespace, missed, obstacle))
	}
}

// isNamespaceSelector reports whether a field says nothing that an edit would overwrite or misread.
func isNamespaceSelector(f manifest.Field) bool {
	for _, entry := range f.Entries() {
		_, isBool := entry.Value.(bool)
		isNames := isBlankList(entry) || (entry.Len() > 0 && len(entry.Texts()) == entry.Len())
		if understood := map[string]bool{"any": isBool || !entry.IsSet(), "matchNames": isNames}; !understood[entry.Key()] {
			return false
		}
	}
	return !f.IsSet() || f.Map() != nil
}

func (c *Context) findMissedTargets() (missed missedTargets, misses bool) {
	selector, err := labelSelectorAt(c.Get("spec", "selector"))
	if err != nil {
		return missed, false
	}
	requirements, _ := selector.Requirements()
	if len(requirements) == 0 {
		return missed, false
	}
	var targets *labelIndex
	switch {
	case c.Object.Kind().Kind == kindServiceMonitor.Kind:
		targets = c.byLabel(kindService)
	case slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return isRunTimePodLabel(r.Key()) }):
		return missed, false
	default:
		targets = c.podsByLabel()
	}
	// A match with no known namespace may land anywhere.
	if targets.first(selector, append(c.targetNamespaces(c.Object), "")...) != nil {
		return missed, false
	}
	missed = memo(c.Index, [2]string{c.Object.Kind().Kind, selector.String()}, func() missedTargets {
		var found missedTargets
		namespaces := map[string]bool{}
		for match := range targets.matching(selector, everyNamespace) {
			found.example = cmp.Or(found.example, match.object)
			if namespaces[match.namespace] = true; len(namespaces) > mostAddedNamespaces {
				break
			}
		}
		found.namespaces = slices.Sorted(maps.Keys(namespaces))
		return found
	})
	return missed, missed.example != nil
}

// obstacleToMove says why the monitor must stay in its namespace, or returns "".
func (c *Context) obstacleToMove(namespaces []string) string {
	switch {
	case c.Get("spec", "namespaceSelector", "matchNames").Len() > 0:
		return "it lists its namespaces"
	case c.Settings.MonitorNamespace == config.SelectNamespace:
		return "monitorNamespace is select"
	case len(namespaces) > 1:
		return "its targets are in several namespaces"
	case c.Get("metadata", "ownerReferences").Len() > 0:
		return "it has an owner"
	case c.monitorsByKey()[objectKey{namespaces[0], c.Object.Name()}] > 0:
		return "a monitor of its name is there"
	case c.monitorsByKey()[c.keyOf(c.Object)] > 1:
		return "the input holds it twice"
	}
	if references := keyReferencesBelow(endpointsOf(c.Object)...); len(references) > 0 {
		return fmt.Sprintf("it reads %s %s from its own namespace", references[0].kind.Kind, references[0].name)
	}
	for _, s := range c.scrapersOf(c.Object) {
		if c.reaches(s.monitors, namespaces[0]) != certainly {
			return fmt.Sprintf("%s might not select it there", s.object.Ref())
		}
		if s.enforcesNamespaceLabel {
			return fmt.Sprintf("%s writes its namespace into every series", s.object.Ref())
		}
	}
	return ""
}

// monitorsByKey counts the monitors of the object's kind at each place. Moves are entered into it.
func (c *Context) monitorsByKey() map[objectKey]int {
	kind := c.Object.Kind().GroupKind()
	return memo(c.Index, kind, func() map[objectKey]int {
		counts := map[objectKey]int{}
		for _, o := range c.Index.OfKind(kind) {
			counts[c.keyOf(o)]++
		}
		return counts
	})
}
