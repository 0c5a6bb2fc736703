package appset

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/manifest"
)

// requirement is one term of a label selector.
type requirement struct {
	path     manifest.Path
	key      string
	operator metav1.LabelSelectorOperator
	values   []string
}

type selector []requirement

// postSelector reads a selector over parameters, whose values may be any text, such as a URL.
func postSelector(field manifest.Field) (selector, error) {
	var terms selector
	for _, label := range field.Get("matchLabels").Entries() {
		if _, isText := label.Value.(string); !isText {
			return nil, errorAt(label.Path, "a selector's value must be a string")
		}
		terms = append(terms, requirement{label.Path, label.Key(), metav1.LabelSelectorOpIn, []string{label.Text()}})
	}
	for _, term := range field.Get("matchExpressions").Items() {
		values := term.Get("values")
		if len(values.Texts()) != values.Len() {
			return nil, errorAt(values.Path, "a selector's values must be strings")
		}
		operator := metav1.LabelSelectorOperator(term.Get("operator").Text())
		terms = append(terms, requirement{term.Path, term.Get("key").Text(), operator, values.Texts()})
	}
	for _, term := range terms {
		if err := term.validate(); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

// labelSelector reads a selector over labels, whose values must be label values.
func labelSelector(field manifest.Field) (selector, error) {
	terms, err := postSelector(field)
	for _, term := range terms {
		for _, value := range term.values {
			if len(validation.IsValidLabelValue(value)) > 0 {
				return nil, errorAt(term.path, "%q is not a valid label value", value)
			}
		}
	}
	return terms, err
}

func (r requirement) validate() error {
	if problems := validation.IsQualifiedName(r.key); len(problems) > 0 {
		return errorAt(r.path, "%q is not a valid key for a selector: %s", r.key, strings.Join(problems, "; "))
	}
	switch r.operator {
	case metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn:
		if len(r.values) == 0 {
			return errorAt(r.path, "the operator %s needs values", r.operator)
		}
	case metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist:
		if len(r.values) > 0 {
			return errorAt(r.path, "the operator %s takes no values", r.operator)
		}
	default:
		return errorAt(r.path.Key("operator"), "%q is not In, NotIn, Exists or DoesNotExist", r.operator)
	}
	return nil
}

func (s selector) match(labels map[string]string) bool {
	for _, term := range s {
		value, holds := labels[term.key]
		if len(term.values) > 0 {
			holds = holds && slices.Contains(term.values, value)
		}
		isNegated := term.operator == metav1.LabelSelectorOpNotIn || term.operator == metav1.LabelSelectorOpDoesNotExist
		if holds == isNegated {
			return false
		}
	}
	return true
}
