package prometheus

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/kubectl"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

var monitorNamespace = &rule.Rule{
	ID:      "prometheus/monitor-namespace",
	Summary: "Brings a ServiceMonitor or PodMonitor to the namespace of the Services or Pods that it matches.",
	Reason: "A monitor looks only in its own namespace, or in those of its namespaceSelector, and nothing reports that it finds no target " +
		"there. It is moved when all its matches are in one namespace, it refers to no Secret or ConfigMap, and every Prometheus in the input " +
		"that selects it would still do so. Otherwise, or with monitorNamespace: select, the namespaces are added to " +
		"namespaceSelector.matchNames. In both cases it still looks where it did before, since it may reach another app's targets there. A " +
		"move is a new object: Argo CD prunes the old one, and the new one says where it came from in the annotation preadmit.dev/moved-from. " +
		"A monitor that reaches a match, has an empty selector or matches nothing in the input is left alone.",
	Upstream: upstream,
	Link:     source + "pkg/prometheus/promcfg.go",
	WayOut:   "Put the monitor beside its targets, or list their namespace under spec.namespaceSelector.matchNames.",
	Phase:    rule.Relate,
	Kinds:    targetMonitorKinds,
	Reads:    slices.Concat(ScraperKinds, inventory.WorkloadKinds, []schema.GroupKind{inventory.Service}),
	Run:      bringMonitorToTargets,
}

const movedFromAnnotation = "preadmit.dev/moved-from"

// mostAddedNamespaces bounds an edit. A selector that matches in more is too loose to guess from.
const mostAddedNamespaces = 20

// missedTargets are the objects that a monitor's selector matches, when none is in a namespace that the monitor watches.
type missedTargets struct {
	example    *manifest.Object
	namespaces []string
}

func (m missedTargets) String() string {
	return fmt.Sprintf("its selector matches only in %s (%s %s), where it does not look",
		rule.InWords(m.namespaces), m.example.Kind().Kind, m.example.Name())
}

func bringMonitorToTargets(pass *rule.Pass) {
	namespaceSelector := pass.Get("spec", "namespaceSelector")
	missed, misses := findMissedTargets(pass)
	if !misses || !isNamespaceSelector(namespaceSelector) || pass.Get("metadata").Map() == nil {
		return
	}
	// A target whose namespace is filled in later may be in reach after all.
	if slices.ContainsFunc(missed.namespaces, manifest.MayBePlaceholder) {
		return
	}
	matchNames := namespaceSelector.Get("matchNames")
	if len(missed.namespaces) > mostAddedNamespaces {
		pass.Report(namespaceSelector, rule.Warning("the monitor finds no target: its selector matches in more than %d namespaces, "+
			"and it looks in none of them", mostAddedNamespaces).
			WayOut("Narrow the selector, or set spec.namespaceSelector.any to true."))
		return
	}
	flaw := rule.Flaw{Cause: "the monitor finds no target: " + missed.String(), Holds: stillMissesTargets}
	// namespace: "" is a template's mistake. A monitor with no such field goes to the app's destination, which is not known here.
	if pass.Object.LiveNamespace() == "" && matchNames.Len() == 0 && !pass.Get("metadata", "namespace").Exists {
		pass.Report(namespaceSelector, rule.Warning("the monitor may find no target: its selector matches only in %s, "+
			"and its own namespace is not known; set namespace", rule.InWords(missed.namespaces)))
		return
	}
	obstacle := obstacleToMove(pass, missed.namespaces)
	if obstacle == "" {
		moveMonitor(pass, missed, flaw)
		return
	}
	scrapers := ScrapersOf(pass, pass.Object)
	if len(scrapers) > 0 && !slices.ContainsFunc(scrapers, func(s SelectingScraper) bool { return !s.ignoresNamespaceSelectors }) {
		pass.Report(namespaceSelector, rule.Warning("%s; %s sets ignoreNamespaceSelectors", flaw.Cause, scrapers[0].object.Ref()).
			WayOut("Put the monitor, and any Secret that it uses, beside its targets."))
		return
	}
	edit := rule.Edit{
		Finding: rule.Warning("made the monitor look in %s too: %s; it was not moved because %s",
			rule.InWords(missed.namespaces), missed, obstacle),
		Flaw: flaw,
	}
	if matchNames.Len() == 0 {
		pass.Set(matchNames, asList(slices.Concat(lookedIn(pass), missed.namespaces)), edit)
		return
	}
	for _, namespace := range missed.namespaces {
		if !pass.Append(matchNames, namespace, edit) {
			return
		}
	}
}

func stillMissesTargets(pass *rule.Pass) bool {
	_, misses := findMissedTargets(pass)
	return misses
}

// lookedIn returns the namespaces in which the monitor looks as it stands, as far as they are known.
func lookedIn(pass *rule.Pass) []string {
	return slices.DeleteFunc(TargetNamespaces(pass.Object), func(name string) bool { return name == "" })
}

func asList(names []string) []any {
	list := make([]any, len(names))
	for i, name := range names {
		list[i] = name
	}
	return list
}

func moveMonitor(pass *rule.Pass, missed missedTargets, flaw rule.Flaw) {
	from := inventory.KeyOf(pass.Object)
	before := lookedIn(pass)
	target := missed.namespaces[0]
	counts := monitorsByKey(pass)
	move := rule.Edit{Finding: rule.Warning("moved the monitor to its targets: %s", missed), Flaw: flaw}
	if !pass.Set(pass.Get("metadata", "namespace"), target, move) {
		return
	}
	counts[from]--
	counts[inventory.KeyOf(pass.Object)]++
	origin := cmp.Or(from.Namespace, "(no namespace)")
	if at := pass.Get("metadata", "annotations", movedFromAnnotation); kubectl.CanAnnotate(pass.Object, at.Key(), origin) {
		pass.Set(at, origin, rule.Edit{Finding: rule.Info("noted the namespace that the monitor came from")})
	}
	if len(before) > 0 {
		pass.Set(pass.Get("spec", "namespaceSelector", "matchNames"), asList(append(before, target)),
			rule.Edit{Finding: rule.Info("made the monitor go on looking in %s", from.Namespace)})
	}
}

// isNamespaceSelector reports whether a namespaceSelector is absent or well-formed, and so is safe to edit.
func isNamespaceSelector(f manifest.Field) bool {
	for _, entry := range f.Entries() {
		_, isBool := entry.Value.(bool)
		isNames := entry.IsBlankList() || (entry.Len() > 0 && len(entry.Texts()) == entry.Len())
		isValid := map[string]bool{"any": isBool || !entry.IsSet(), "matchNames": isNames}
		if !isValid[entry.Key()] {
			return false
		}
	}
	return !f.IsSet() || f.Map() != nil
}

func findMissedTargets(pass *rule.Pass) (missed missedTargets, misses bool) {
	selector, err := inventory.LabelSelectorAt(pass.Get("spec", "selector"))
	if err != nil {
		return missed, false
	}
	requirements, _ := selector.Requirements()
	if len(requirements) == 0 {
		return missed, false
	}
	var targets inventory.LabelIndex
	switch {
	case pass.Object.Kind().Kind == KindServiceMonitor.Kind:
		targets = pass.Objects.ByLabel(inventory.Service)
	case slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return inventory.IsRunTimePodLabel(r.Key()) }):
		return missed, false
	default:
		targets = pass.Objects.PodsByLabel()
	}
	// A match with no known namespace may land anywhere.
	if targets.First(selector, append(TargetNamespaces(pass.Object), "")...) != nil {
		return missed, false
	}
	missed = inventory.Memo(pass.Objects, [2]string{pass.Object.Kind().Kind, selector.String()}, func() missedTargets {
		var found missedTargets
		namespaces := map[string]bool{}
		for match := range targets.Matching(selector, inventory.EveryNamespace) {
			found.example = cmp.Or(found.example, match.Object)
			namespaces[match.Namespace] = true
			if len(namespaces) > mostAddedNamespaces {
				break
			}
		}
		found.namespaces = slices.Sorted(maps.Keys(namespaces))
		return found
	})
	return missed, missed.example != nil
}

// obstacleToMove says why the monitor must stay in its namespace, or returns "".
func obstacleToMove(pass *rule.Pass, namespaces []string) string {
	switch {
	case pass.Get("spec", "namespaceSelector", "matchNames").Len() > 0:
		return "it lists its namespaces"
	case pass.Settings.MonitorNamespace == config.SelectNamespace:
		return "monitorNamespace is select"
	case len(namespaces) > 1:
		return "its targets are in several namespaces"
	case pass.Get("metadata", "ownerReferences").Len() > 0:
		return "it has an owner"
	case monitorsByKey(pass)[inventory.Key{Namespace: namespaces[0], Name: pass.Object.Name()}] > 0:
		return "a monitor of its name is there"
	case monitorsByKey(pass)[inventory.KeyOf(pass.Object)] > 1:
		return "the input holds it twice"
	}
	if references := inventory.KeyReferencesBelow(endpointsOf(pass.Object)...); len(references) > 0 {
		return fmt.Sprintf("it reads %s %s from its own namespace", references[0].Kind.Kind, references[0].Name)
	}
	for _, s := range ScrapersOf(pass, pass.Object) {
		if pass.Objects.Searches(s.monitors, namespaces[0]) != inventory.Certainly {
			return fmt.Sprintf("%s might not select it there", s.object.Ref())
		}
		if s.ignoresNamespaceSelectors {
			return fmt.Sprintf("%s would then look only there", s.object.Ref())
		}
		if s.enforcesNamespaceLabel {
			return fmt.Sprintf("%s writes its namespace into every series", s.object.Ref())
		}
	}
	return ""
}

// monitorsByKey counts the monitors of the object's kind by namespace and name. moveMonitor keeps the counts up to date.
func monitorsByKey(pass *rule.Pass) map[inventory.Key]int {
	kind := pass.Object.Kind().GroupKind()
	return inventory.Memo(pass.Objects, kind, func() map[inventory.Key]int {
		counts := map[inventory.Key]int{}
		for _, o := range pass.Objects.OfKind(kind) {
			counts[inventory.KeyOf(o)]++
		}
		return counts
	})
}
