package references

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// nearMiss says what a workload's Pods have in place of a label, or "" if nothing shows that the Service is meant for them.
func nearMiss(pass *rule.Pass, selector labels.Set, key string, workload *manifest.Object) string {
	have, isNamesake := inventory.PodTemplateOf(workload).Get("metadata", "labels").TextMap(), workload.Name() == pass.Object.Name()
	// The labels that agree must say more than that both come from one release.
	isSameProgram := !slices.Contains(programLabels, key) && slices.ContainsFunc(slices.Collect(maps.Keys(selector)), func(other string) bool {
		return other != key && !slices.Contains(releaseLabels, other)
	})
	if value, has := have[key]; has {
		if isNamesake || inventory.IsNear(selector[key], value) || (isSameProgram && !isSelected(pass, workload)) {
			return key + ": " + value
		}
		return ""
	}
	if other := misspelling(selector, key, have); other != "" && (isNamesake || !isSelected(pass, workload)) {
		return other + ": " + have[other]
	}
	// Any other label may be one that a Pod is given as it runs, as a leader is.
	switch {
	case (isNamesake || isSameProgram) && workload.Get("metadata", "labels", key).Value == selector[key]:
		return "no label " + key + ", which only the workload itself has"
	case isNamesake && len(selector) > 1 && (slices.Contains(fixedLabels, key) || slices.Contains(releaseLabels, key)):
		return "no label " + key
	}
	return ""
}

// By convention these name a program, say what all the programs of a release have in common, or never change in a Pod's life.
var (
	programLabels = []string{"app", "name", "k8s-app", "app.kubernetes.io/name"}
	releaseLabels = []string{
		"release", "chart", "heritage", "version", "env", "environment", "team", "helm.sh/chart",
		"app.kubernetes.io/instance", "app.kubernetes.io/part-of", "app.kubernetes.io/managed-by", "app.kubernetes.io/version",
	}
	fixedLabels = append([]string{"tier", "component", "app.kubernetes.io/component"}, programLabels...)
)

// onlyMiss returns the key of the selector that the labels miss, or "" if there are several.
func onlyMiss(selector labels.Set, have map[string]string) (key string) {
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

// misspelling returns the label that has the value that is wanted for a key, and nearly that key.
func misspelling(selector labels.Set, key string, have map[string]string) string {
	for _, other := range slices.Sorted(maps.Keys(have)) {
		if have[other] == selector[key] && !selector.Has(other) && (inventory.IsNear(key, other) || isSameLabel(key, other) || isSameLabel(other, key)) {
			return other
		}
	}
	return ""
}

func isSameLabel(short, recommended string) bool {
	return recommended == "app.kubernetes.io/"+short || (short == "app" && recommended == "app.kubernetes.io/name")
}
