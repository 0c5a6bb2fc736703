package kustomize

import (
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/preadmit/preadmit/internal/input/render/renderer"
)

// addMetadata does what "kustomize edit add label" and "kustomize edit add annotation" do.
func (o Options) addMetadata(k *types.Kustomization) error {
	if len(o.CommonLabels) > 0 {
		if o.LabelIncludeTemplates && !o.LabelWithoutSelector {
			return renderer.BadOption("labelIncludeTemplates needs labelWithoutSelector")
		}
		if key, clashes := addPairs(o.labelsIn(k), o.CommonLabels, o.ForceCommonLabels); clashes {
			return renderer.BadOption("the kustomization has the label %q already; forceCommonLabels replaces it", key)
		}
	}
	if key, clashes := addPairs(&k.CommonAnnotations, o.CommonAnnotations, o.ForceCommonAnnotations); clashes {
		return renderer.BadOption("the kustomization has the annotation %q already; forceCommonAnnotations replaces it", key)
	}
	return nil
}

// labelsIn returns the first of the kustomization's sets of labels that reaches the wanted fields.
func (o Options) labelsIn(k *types.Kustomization) *map[string]string {
	if !o.LabelWithoutSelector {
		return &k.CommonLabels //nolint:staticcheck // This is the field that Argo CD edits.
	}
	i := slices.IndexFunc(k.Labels, func(l types.Label) bool {
		return !l.IncludeSelectors && l.IncludeTemplates == o.LabelIncludeTemplates
	})
	if i < 0 {
		i = len(k.Labels)
		k.Labels = append(k.Labels, types.Label{IncludeTemplates: o.LabelIncludeTemplates})
	}
	return &k.Labels[i].Pairs
}

func addPairs(target *map[string]string, pairs map[string]string, force bool) (key string, clashes bool) {
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if _, exists := (*target)[key]; exists && !force {
			return key, true
		}
		if *target == nil {
			*target = map[string]string{}
		}
		// kustomize takes one pair of quotes off a value.
		value := pairs[key]
		if len(value) > 1 && strings.HasPrefix(value, `"`) && strings.HasSuffix(value, `"`) {
			value = value[1 : len(value)-1]
		}
		(*target)[key] = value
	}
	return "", false
}
