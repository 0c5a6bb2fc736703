package inventory

import (
	"errors"
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/preadmit/preadmit/internal/manifest"
)

// ErrSelectorShape says that a selector has a value of the wrong type. Rules leave that to schema validation.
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
	isFullyRead := len(selector.MatchLabels) == equalities.Len() && len(selector.MatchExpressions) == expressions.Len()
	if f.Map() == nil || !isFullyRead {
		return nil, ErrSelectorShape
	}
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return nil, firstSelectorError(selector, err)
	}
	return parsed, nil
}

// firstSelectorError picks the same error on every run. The library's own choice depends on the order of a map.
func firstSelectorError(selector metav1.LabelSelector, anyError error) error {
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		if _, err := labels.NewRequirement(key, selection.Equals, []string{selector.MatchLabels[key]}); err != nil {
			return err
		}
	}
	return anyError
}

// Certainty answers a question that may depend on something outside the input.
type Certainty int

// The answers, from the weakest.
const (
	CertainlyNot Certainty = iota
	Possibly
	Certainly
)

// ScopedSelector is a label selector with a namespace selector, such as a Prometheus uses to pick its monitors.
type ScopedSelector struct {
	objects labels.Selector
	// namespaces is nil if only home, the namespace of the selecting object, is searched.
	namespaces labels.Selector
	home       string
}

// ScopedSelectorAt reads a pair of selectors. It returns false if they select nothing or do not parse.
func ScopedSelectorAt(objects, namespaces manifest.Field, home string) (ScopedSelector, bool) {
	selector, err := LabelSelectorAt(objects)
	if err != nil || !objects.IsSet() {
		return ScopedSelector{}, false
	}
	if !namespaces.IsSet() {
		return ScopedSelector{objects: selector, home: home}, true
	}
	scope, err := LabelSelectorAt(namespaces)
	return ScopedSelector{objects: selector, namespaces: scope}, err == nil
}

// String is the same for selectors that pick the same objects.
func (s ScopedSelector) String() string {
	if s.namespaces == nil {
		return s.objects.String() + " in " + s.home
	}
	return s.objects.String() + " where " + s.namespaces.String()
}

// Searches says whether a selector searches a namespace.
func (x Inventory) Searches(s ScopedSelector, namespace string) Certainty {
	switch {
	case s.namespaces == nil && s.home == namespace, s.namespaces != nil && s.namespaces.Empty():
		return Certainly
	case s.namespaces == nil && !MayShareNamespace(s.home, namespace):
		return CertainlyNot
	case s.namespaces == nil || namespace == "":
		return Possibly
	}
	namespaceLabels := labels.Set{}
	rendered := x.LookUpAnywhere(Namespace, namespace)
	if rendered != nil {
		namespaceLabels = rendered.Get("metadata", "labels").TextMap()
	}
	namespaceLabels[corev1.LabelMetadataName] = namespace
	answer := Certainly
	requirements, _ := s.namespaces.Requirements()
	for _, requirement := range requirements {
		if rendered == nil && requirement.Key() != corev1.LabelMetadataName {
			answer = Possibly
		} else if !requirement.Matches(namespaceLabels) {
			return CertainlyNot
		}
	}
	return answer
}

// MaySelectNamespace is false only if a label selector is certain not to match a namespace.
func (x Inventory) MaySelectNamespace(selector manifest.Field, namespace string) bool {
	parsed, err := LabelSelectorAt(selector)
	return err != nil || x.Searches(ScopedSelector{namespaces: parsed}, namespace) != CertainlyNot
}

// SelectedBy yields the objects of a kind that a selector picks or may pick.
func (x Inventory) SelectedBy(s ScopedSelector, kind schema.GroupKind) iter.Seq2[*manifest.Object, Certainty] {
	return func(yield func(*manifest.Object, Certainty) bool) {
		for match := range x.ByLabel(kind).Matching(s.objects, PossibleNamespaces(s.searched()...)...) {
			if answer := x.Searches(s, match.Namespace); answer != CertainlyNot && !yield(match.Object, answer) {
				return
			}
		}
	}
}

// searched narrows the search to the namespaces that a selector names, if it names any.
func (s ScopedSelector) searched() []string {
	if s.namespaces == nil {
		return []string{s.home}
	}
	requirements, _ := s.namespaces.Requirements()
	for _, requirement := range requirements {
		operator := requirement.Operator()
		if requirement.Key() == corev1.LabelMetadataName && (operator == selection.Equals || operator == selection.In) {
			return requirement.Values().List()
		}
	}
	return []string{EveryNamespace}
}
