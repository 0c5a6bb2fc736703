package rules

import (
	"iter"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/preadmit/preadmit/internal/manifest"
)

// certainty answers a question that may depend on something outside the input.
type certainty int

const (
	certainlyNot certainty = iota
	possibly
	certainly
)

// childSelector is how a custom resource picks others: by their labels, and by those of their Namespace.
type childSelector struct {
	objects labels.Selector
	// namespaces is nil when only home is searched.
	namespaces labels.Selector
	home       string
}

// childSelectorAt reads a pair of selectors. ok is false if they select nothing or cannot be parsed.
func childSelectorAt(objects, namespaces manifest.Field, home string) (s childSelector, ok bool) {
	var err error
	if s.objects, err = labelSelectorAt(objects); err != nil || !objects.IsSet() {
		return s, false
	}
	if !namespaces.IsSet() {
		s.home = home
		return s, true
	}
	s.namespaces, err = labelSelectorAt(namespaces)
	return s, err == nil
}

// String is the same for selectors that pick the same objects.
func (s childSelector) String() string {
	if s.namespaces == nil {
		return s.objects.String() + " in " + s.home
	}
	return s.objects.String() + " where " + s.namespaces.String()
}

// reaches says whether a selector searches a namespace.
func (c *Context) reaches(s childSelector, namespace string) certainty {
	switch {
	case s.namespaces == nil && s.home == namespace, s.namespaces != nil && s.namespaces.Empty():
		return certainly
	case s.namespaces == nil && !mayShareNamespace(s.home, namespace):
		return certainlyNot
	case s.namespaces == nil || namespace == "":
		return possibly
	}
	known := labels.Set{}
	rendered := c.lookUpAnywhere(kindNamespace, namespace)
	if rendered != nil {
		known = rendered.Get("metadata", "labels").TextMap()
	}
	known[corev1.LabelMetadataName] = namespace
	answer := certainly
	requirements, _ := s.namespaces.Requirements()
	for _, requirement := range requirements {
		if rendered == nil && requirement.Key() != corev1.LabelMetadataName {
			answer = possibly
		} else if !requirement.Matches(known) {
			return certainlyNot
		}
	}
	return answer
}

// children yields the objects of a kind that a selector picks or may pick.
func (c *Context) children(s childSelector, kind schema.GroupKind) iter.Seq2[*manifest.Object, certainty] {
	return func(yield func(*manifest.Object, certainty) bool) {
		for _, namespace := range possibleNamespaces(s.searched()...) {
			for child := range c.byLabel(kind).matching(s.objects, namespace) {
				if answer := c.reaches(s, child.namespace); answer != certainlyNot && !yield(child.object, answer) {
					return
				}
			}
		}
	}
}

// searched narrows the search to the namespaces that a selector names, if it names any.
func (s childSelector) searched() []string {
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
	return []string{everyNamespace}
}
