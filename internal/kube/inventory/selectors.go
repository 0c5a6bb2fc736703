package inventory

import (
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/preadmit/preadmit/internal/manifest"
)

// ErrSelectorShape says that a selector has a value of the wrong type, which is the schema's to refuse.
var ErrSelectorShape = errors.New("the field is not shaped like a label selector")

// LabelSelectorAt parses a selector as operators do: an absent one matches nothing, an empty one everything.
func LabelSelectorAt(f manifest.Field) (labels.Selector, error) {
	if !f.IsSet() {
		return labels.Nothing(), nil
	}
	equalities, expressions := f.Get("matchLabels"), f.Get("matchExpressions")
	selector := metav1.LabelSelector{MatchLabels: equalities.TextMap()}
	for _, expression := range expressions.Items() {
		values := expression.Get("values")
		if len(values.Texts()) != values.Len() {
			return nil, ErrSelectorShape
		}
		selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{
			Key:      expression.Get("key").Text(),
			Operator: metav1.LabelSelectorOperator(expression.Get("operator").Text()),
			Values:   values.Texts(),
		})
	}
	if f.Map() == nil || len(selector.MatchLabels) != equalities.Len() || len(selector.MatchExpressions) != expressions.Len() {
		return nil, ErrSelectorShape
	}
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return nil, firstSelectorError(selector, err)
	}
	return parsed, nil
}

// firstSelectorError picks the same error on every run, where the library takes whichever its map gives first.
func firstSelectorError(selector metav1.LabelSelector, anyError error) error {
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		if _, err := labels.NewRequirement(key, selection.Equals, []string{selector.MatchLabels[key]}); err != nil {
			return err
		}
	}
	return anyError
}
