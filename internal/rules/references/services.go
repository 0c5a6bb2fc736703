package references

import (
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var serviceSelector = &rule.Rule{
	ID:      "references/service-selector",
	Summary: "Warns of a Service that selects no Pod of the input, and misses a workload of its app by one label.",
	Reason: "The Service is admitted and Healthy, but has no endpoints. Pods often come from an operator or get labels at run time, so " +
		"the rule needs a close match: a workload with one wrong label value or key. It must have the Service's name, have a typo in that " +
		"value, or be the same program and have no Service. A missing label counts if the workload itself has it, or if it is a conventional " +
		"one such as tier and the workload has the Service's name.",
	Upstream: rule.KubernetesUpstream,
	Link:     kubernetesSource + "staging/src/k8s.io/endpointslice/reconciler.go",
	WayOut:   "Make the selector agree with the labels of the Pod template. A workload's own selector cannot be changed.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.Service},
	Reads:    inventory.WorkloadKinds,
	Run:      whenComplete(checkSelector),
}

// selectorOf returns a Service's selector without the labels that Pods get at run time. It is empty if the Service selects no Pods.
func selectorOf(service *manifest.Object) labels.Set {
	at := service.Get("spec", "selector")
	selector := at.TextMap()
	if len(selector) == 0 || len(selector) != at.Len() || service.Get("spec", "type").Text() == "ExternalName" {
		return nil
	}
	maps.DeleteFunc(selector, func(key, _ string) bool { return inventory.IsRunTimePodLabel(key) })
	return selector
}

// serves is false for Jobs and hooks. Their Pods are short-lived, and often share labels with the Pods that a Service is meant for.
func serves(pass *rule.Pass, workload *manifest.Object) bool {
	return !pass.Schedule(workload).IsHook && workload.Kind().Group != "batch"
}

func checkSelector(pass *rule.Pass) {
	selector := selectorOf(pass.Object)
	namespaces := inventory.PossibleNamespaces(pass.Object.LiveNamespace())
	if len(selector) == 0 || pass.Objects.PodsByLabel().First(selector.AsSelectorPreValidated(), namespaces...) != nil {
		return
	}
	for _, workload := range candidatesFor(pass, selector) {
		podLabels := inventory.PodTemplateOf(workload).Get("metadata", "labels")
		key := onlyMismatch(selector, podLabels.TextMap())
		if key == "" {
			continue
		}
		// rollouts/traffic says this of a Rollout's own Service.
		if slices.Contains(checks.Texts(checks.Select(workload.Get(), checks.RolloutServices)), pass.Object.Name()) {
			return
		}
		if difference := describeMismatch(pass, selector, key, workload); difference != "" {
			at := pass.Get("spec", "selector")
			checks.Report(pass, at.Get(key), rule.Warning("the Service selects no Pod of the input, so it has no endpoints; those of %s have %s",
				workload.Ref(), difference), checks.TextsBelow(at, podLabels)...)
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
	return slices.DeleteFunc(found, func(o *manifest.Object) bool { return !pass.InSameApp(o) || !serves(pass, o) })
}

// allBut returns the selector without one label. If that was its only label, any value of it matches.
func allBut(selector labels.Set, key string) labels.Selector {
	rest := maps.Clone(selector)
	delete(rest, key)
	if len(rest) > 0 {
		return rest.AsSelectorPreValidated()
	}
	exists, err := labels.NewRequirement(key, selection.Exists, nil)
	if err != nil {
		return labels.Nothing()
	}
	return labels.NewSelector().Add(*exists)
}

// podQuery is the memo key for results that all Services with one selector share.
type podQuery struct{ namespace, selector string }

// fewMatches returns the workloads that a selector matches, or none if there are too many to guess which was meant.
func fewMatches(pass *rule.Pass, selector labels.Selector) []*manifest.Object {
	const most = 32
	namespace := pass.Object.LiveNamespace()
	return inventory.Memo(pass.Objects, podQuery{namespace, selector.String()}, func() (found []*manifest.Object) {
		for match := range pass.Objects.PodsByLabel().Matching(selector, namespace) {
			found = append(found, match.Object)
			if len(found) > most {
				return nil
			}
		}
		return found
	})
}

func isSelected(pass *rule.Pass, workload *manifest.Object) bool {
	return inventory.Memo(pass.Objects, "workloads with a Service", func() map[*manifest.Object]bool {
		selected := map[*manifest.Object]bool{}
		asked := map[podQuery]bool{}
		for _, service := range pass.Objects.OfKind(inventory.Service) {
			selector := selectorOf(service)
			if query := (podQuery{service.LiveNamespace(), selector.String()}); len(selector) > 0 && !asked[query] {
				asked[query] = true
				for match := range selectedBy(pass, service, selector) {
					selected[match.Object] = true
				}
			}
		}
		return selected
	})[workload]
}

// selectedBy yields the workloads whose Pods a Service may select.
func selectedBy(pass *rule.Pass, service *manifest.Object, selector labels.Set) iter.Seq[*inventory.Labelled] {
	return pass.Objects.PodsByLabel().Matching(selector.AsSelectorPreValidated(), inventory.PossibleNamespaces(service.LiveNamespace())...)
}

// describeMismatch says what a workload's Pods have in place of one label of the selector.
// It returns "" if nothing suggests that the Service is meant for this workload.
func describeMismatch(pass *rule.Pass, selector labels.Set, key string, workload *manifest.Object) string {
	have := inventory.PodTemplateOf(workload).Get("metadata", "labels").TextMap()
	hasSameName := workload.Name() == pass.Object.Name()
	// The labels that do match must show more than that both come from one Helm release.
	isSameProgram := !slices.Contains(programLabels, key) && slices.ContainsFunc(slices.Collect(maps.Keys(selector)), func(other string) bool {
		return other != key && !slices.Contains(releaseLabels, other)
	})
	if value, has := have[key]; has {
		if hasSameName || inventory.IsTypo(selector[key], value) || (isSameProgram && !isSelected(pass, workload)) {
			return key + ": " + value
		}
		return ""
	}
	if other := misspelledKey(selector, key, have); other != "" && (hasSameName || !isSelected(pass, workload)) {
		return other + ": " + have[other]
	}
	// Except in these cases, a missing label may be one that a Pod gets at run time, such as a leader's role.
	switch {
	case (hasSameName || isSameProgram) && workload.Get("metadata", "labels", key).Value == selector[key]:
		return "no label " + key + ", which only the workload itself has"
	case hasSameName && len(selector) > 1 && (slices.Contains(fixedLabels, key) || slices.Contains(releaseLabels, key)):
		return "no label " + key
	}
	return ""
}

// By convention, programLabels name a program, releaseLabels are shared by all programs of a release, and fixedLabels never change
// while a Pod runs.
var (
	programLabels = []string{"app", "name", "k8s-app", "app.kubernetes.io/name"}
	releaseLabels = []string{
		"release", "chart", "heritage", "version", "env", "environment", "team", "helm.sh/chart",
		"app.kubernetes.io/instance", "app.kubernetes.io/part-of", "app.kubernetes.io/managed-by", "app.kubernetes.io/version",
	}
	fixedLabels = append([]string{"tier", "component", "app.kubernetes.io/component"}, programLabels...)
)

// onlyMismatch returns the one key of the selector that the labels do not match, or "" if there are several.
func onlyMismatch(selector labels.Set, have map[string]string) (key string) {
	for one, value := range selector {
		if actual, has := have[one]; !has || actual != value {
			if key != "" {
				return ""
			}
			key = one
		}
	}
	return key
}

// misspelledKey returns a label that has the value that the selector wants for key, under a similar key.
func misspelledKey(selector labels.Set, key string, have map[string]string) string {
	for _, other := range slices.Sorted(maps.Keys(have)) {
		if have[other] == selector[key] && !selector.Has(other) && (inventory.IsTypo(key, other) || areSynonyms(key, other)) {
			return other
		}
	}
	return ""
}

// areSynonyms reports whether one label key is the app.kubernetes.io form of the other.
func areSynonyms(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return b == "app.kubernetes.io/"+a || (a == "app" && b == "app.kubernetes.io/name")
}
