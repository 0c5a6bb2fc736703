package inventory

import (
	"iter"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Certainty answers a question that may depend on something outside the input.
type Certainty int

// The answers, from the weakest.
const (
	CertainlyNot Certainty = iota
	Possibly
	Certainly
)

// ChildSelector is how a custom resource picks others: by their labels, and by those of their Namespace.
type ChildSelector struct {
	objects labels.Selector
	// namespaces is nil when only home is searched.
	namespaces labels.Selector
	home       string
}

// ChildSelectorAt reads a pair of selectors. ok is false if they select nothing or cannot be parsed.
func ChildSelectorAt(objects, namespaces manifest.Field, home string) (s ChildSelector, ok bool) {
	var err error
	if s.objects, err = LabelSelectorAt(objects); err != nil || !objects.IsSet() {
		return s, false
	}
	if !namespaces.IsSet() {
		s.home = home
		return s, true
	}
	s.namespaces, err = LabelSelectorAt(namespaces)
	return s, err == nil
}

// String is the same for selectors that pick the same objects.
func (s ChildSelector) String() string {
	if s.namespaces == nil {
		return s.objects.String() + " in " + s.home
	}
	return s.objects.String() + " where " + s.namespaces.String()
}

// Reaches says whether a selector searches a namespace.
func (x Inventory) Reaches(s ChildSelector, namespace string) Certainty {
	switch {
	case s.namespaces == nil && s.home == namespace, s.namespaces != nil && s.namespaces.Empty():
		return Certainly
	case s.namespaces == nil && !MayShareNamespace(s.home, namespace):
		return CertainlyNot
	case s.namespaces == nil || namespace == "":
		return Possibly
	}
	known := labels.Set{}
	rendered := x.LookUpAnywhere(Namespace, namespace)
	if rendered != nil {
		known = rendered.Get("metadata", "labels").TextMap()
	}
	known[corev1.LabelMetadataName] = namespace
	answer := Certainly
	requirements, _ := s.namespaces.Requirements()
	for _, requirement := range requirements {
		if rendered == nil && requirement.Key() != corev1.LabelMetadataName {
			answer = Possibly
		} else if !requirement.Matches(known) {
			return CertainlyNot
		}
	}
	return answer
}

// SelectsNamespace says whether a selector matches the labels of a namespace.
func (x Inventory) SelectsNamespace(selector labels.Selector, namespace string) Certainty {
	return x.Reaches(ChildSelector{namespaces: selector}, namespace)
}

// Children yields the objects of a kind that a selector picks or may pick.
func (x Inventory) Children(s ChildSelector, kind schema.GroupKind) iter.Seq2[*manifest.Object, Certainty] {
	return func(yield func(*manifest.Object, Certainty) bool) {
		for _, namespace := range PossibleNamespaces(s.searched()...) {
			for child := range x.ByLabel(kind).Matching(s.objects, namespace) {
				if answer := x.Reaches(s, child.Namespace); answer != CertainlyNot && !yield(child.Object, answer) {
					return
				}
			}
		}
	}
}

// searched narrows the search to the namespaces that a selector names, if it names any.
func (s ChildSelector) searched() []string {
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
