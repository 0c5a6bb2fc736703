package references

import (
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var serviceSelector = &rule.Rule{
	ID:      "references/service-selector",
	Summary: "Warns of a Service that selects no Pod of the input, and misses a workload of its app by one label.",
	Reason: "The Service is admitted and Healthy, and has no endpoints. Pods often come from an operator or get labels at run time, so the rule needs a near miss: " +
		"a workload that gives one label another value or misspells its key, and that has the Service's name, has nearly that value, or is the same program and is selected by no Service. " +
		"A label that the Pods lack counts if the workload itself has it, or if it is a conventional one such as tier and the workload has the Service's name.",
	Upstream: rule.KubernetesUpstream,
	Link:     kubernetesSource + "staging/src/k8s.io/endpointslice/reconciler.go",
	WayOut:   "Make the selector agree with the labels of the Pod template. A workload's own selector cannot be changed.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.Service},
	Reads:    inventory.WorkloadKinds,
	Run:      whenWhole(checkSelector),
}

// selectorOf returns nil for a Service that picks no Pods, or picks them in a way that the input cannot show.
func selectorOf(service *manifest.Object) labels.Set {
	at := service.Get("spec", "selector")
	selector := at.TextMap()
	if len(selector) == 0 || len(selector) != at.Len() || service.Get("spec", "type").Text() == "ExternalName" {
		return nil
	}
	maps.DeleteFunc(selector, func(key, _ string) bool { return inventory.IsRunTimePodLabel(key) })
	return selector
}

// serves is false for a workload whose Pods come and go, and share labels with those that are meant.
func serves(workload *manifest.Object) bool {
	_, isHook := argosync.Phases(workload)
	return !isHook && workload.Kind().Group != "batch"
}

func checkSelector(pass *rule.Pass) {
	selector, namespace := selectorOf(pass.Object), pass.Object.LiveNamespace()
	if len(selector) == 0 || pass.Objects.PodsByLabel().First(selector.AsSelectorPreValidated(), inventory.PossibleNamespaces(namespace)...) != nil {
		return
	}
	for _, workload := range candidatesFor(pass, selector) {
		podLabels := inventory.PodTemplateOf(workload).Get("metadata", "labels")
		key := onlyMiss(selector, podLabels.TextMap())
		if key == "" {
			continue
		}
		if difference := nearMiss(pass, selector, key, workload); difference != "" {
			at := pass.Get("spec", "selector")
			checks.Report(pass, at.Get(key), rule.Warning("the Service selects no Pod of the input, so it has no endpoints; those of %s have %s", workload.Ref(), difference),
				checks.TextsBelow(at, podLabels)...)
			return
		}
	}
}

// candidatesFor returns the app's workloads that have the Service's name, and then some that match all but one label.
func candidatesFor(pass *rule.Pass, selector labels.Set) []*manifest.Object {
	const mostLabels = 16
	var found []*manifest.Object
	for _, kind := range inventory.WorkloadKinds {
		found = append(found, pass.Objects.Copies(kind, inventory.KeyOf(pass.Object))...)
	}
	if len(selector) <= mostLabels {
		for _, key := range slices.Sorted(maps.Keys(selector)) {
			found = append(found, fewMatches(pass, allBut(selector, key))...)
		}
	}
	return slices.DeleteFunc(found, func(o *manifest.Object) bool { return !pass.InSameApp(o) || !serves(o) })
}

// allBut drops a label from a selector, or only its value if it is the one label.
func allBut(selector labels.Set, key string) labels.Selector {
	rest := maps.Clone(selector)
	if delete(rest, key); len(rest) > 0 {
		return rest.AsSelectorPreValidated()
	}
	exists, err := labels.NewRequirement(key, selection.Exists, nil)
	if err != nil {
		return labels.Nothing()
	}
	return labels.NewSelector().Add(*exists)
}

// podQuery names what is worked out once for all the Services with one selector.
type podQuery struct{ namespace, selector string }

// fewMatches returns nothing for labels that so many workloads have that they point to none.
func fewMatches(pass *rule.Pass, selector labels.Selector) []*manifest.Object {
	const most = 32
	namespace := pass.Object.LiveNamespace()
	return inventory.Memo(pass.Objects, podQuery{namespace, selector.String()}, func() (found []*manifest.Object) {
		for match := range pass.Objects.PodsByLabel().Matching(selector, namespace) {
			if found = append(found, match.Object); len(found) > most {
				return nil
			}
		}
		return found
	})
}

func isSelected(pass *rule.Pass, workload *manifest.Object) bool {
	return inventory.Memo(pass.Objects, "workloads with a Service", func() map[*manifest.Object]bool {
		selected, asked := map[*manifest.Object]bool{}, map[podQuery]bool{}
		for _, service := range pass.Objects.OfKind(inventory.Service) {
			selector := selectorOf(service)
			if query := (podQuery{service.LiveNamespace(), selector.String()}); len(selector) > 0 && !asked[query] {
				asked[query] = true
				for match := range selectedBy(pass, service, selector) {
					selected[match] = true
				}
			}
		}
		return selected
	})[workload]
}

// selectedBy yields the workloads whose Pods a Service may select.
func selectedBy(pass *rule.Pass, service *manifest.Object, selector labels.Set) iter.Seq[*manifest.Object] {
	return func(yield func(*manifest.Object) bool) {
		for _, namespace := range inventory.PossibleNamespaces(service.LiveNamespace()) {
			for match := range pass.Objects.PodsByLabel().Matching(selector.AsSelectorPreValidated(), namespace) {
				if !yield(match.Object) {
					return
				}
			}
		}
	}
}
