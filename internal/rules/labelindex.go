package rules

import (
	"errors"
	"iter"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/preadmit/preadmit/internal/manifest"
)

// everyNamespace stands for all namespaces in a query. No namespace can have this name.
const everyNamespace = "*"

// labelIndex finds objects by label selector. A query reads only the shortest list that can hold its matches.
type labelIndex struct {
	lists  map[labelTerm][]*labelled
	firsts map[labelQuery]*labelled
}

type labelled struct {
	object    *manifest.Object
	namespace string
	labels    labels.Set
}

// labelTerm names the objects of a namespace that have a label, that have it with one value, or all of them.
type labelTerm struct {
	namespace, key, value string
	hasValue              bool
}

type labelQuery struct{ namespace, selector string }

func newLabelIndex() *labelIndex {
	return &labelIndex{lists: map[labelTerm][]*labelled{}, firsts: map[labelQuery]*labelled{}}
}

// byLabel indexes the objects of a kind by their own labels.
func (c *Context) byLabel(kind schema.GroupKind) *labelIndex {
	return memo(c.Index, kind, func() *labelIndex {
		index := newLabelIndex()
		for _, o := range c.Index.OfKind(kind) {
			index.add(o, c.NamespaceOf(o), o.Get("metadata", "labels").TextMap())
		}
		return index
	})
}

func (x *labelIndex) add(o *manifest.Object, namespace string, set labels.Set) {
	entry := &labelled{object: o, namespace: namespace, labels: set}
	file := func(term labelTerm) { x.lists[term] = append(x.lists[term], entry) }
	for _, scope := range []string{namespace, everyNamespace} {
		file(labelTerm{namespace: scope})
		for key, value := range set {
			file(labelTerm{namespace: scope, key: key})
			file(labelTerm{scope, key, value, true})
		}
	}
}

// matching yields the objects of one namespace, or of everyNamespace, that a selector matches.
func (x *labelIndex) matching(selector labels.Selector, namespace string) iter.Seq[*labelled] {
	return func(yield func(*labelled) bool) {
		for _, list := range x.candidates(selector, namespace) {
			for _, entry := range list {
				if selector.Matches(entry.labels) && !yield(entry) {
					return
				}
			}
		}
	}
}

func (x *labelIndex) candidates(selector labels.Selector, namespace string) [][]*labelled {
	best := [][]*labelled{x.lists[labelTerm{namespace: namespace}]}
	fewest := len(best[0])
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		var lists [][]*labelled
		switch requirement.Operator() {
		case selection.Exists:
			lists = append(lists, x.lists[labelTerm{namespace: namespace, key: requirement.Key()}])
		case selection.Equals, selection.In:
			for _, value := range requirement.Values().List() {
				lists = append(lists, x.lists[labelTerm{namespace, requirement.Key(), value, true}])
			}
		default:
			continue
		}
		count := 0
		for _, list := range lists {
			count += len(list)
		}
		if count < fewest {
			best, fewest = lists, count
		}
	}
	return best
}

// first returns a match in one of the namespaces, or nil.
func (x *labelIndex) first(selector labels.Selector, namespaces ...string) *labelled {
	text := selector.String()
	for _, namespace := range namespaces {
		query := labelQuery{namespace, text}
		if _, asked := x.firsts[query]; !asked {
			x.firsts[query] = nil
			for entry := range x.matching(selector, namespace) {
				x.firsts[query] = entry
				break
			}
		}
		if entry := x.firsts[query]; entry != nil {
			return entry
		}
	}
	return nil
}

// possibleNamespaces widens namespaces to wherever an object may be filed that ends up in one of them.
func possibleNamespaces(namespaces ...string) []string {
	for _, namespace := range namespaces {
		if namespace == "" || namespace == everyNamespace {
			return []string{everyNamespace}
		}
	}
	return append([]string{""}, namespaces...)
}

var errSelectorShape = errors.New("the field is not shaped like a label selector")

// labelSelectorAt parses a selector as operators do: an absent one matches nothing, an empty one everything.
func labelSelectorAt(f manifest.Field) (labels.Selector, error) {
	if !f.IsSet() {
		return labels.Nothing(), nil
	}
	equalities, expressions := f.Get("matchLabels"), f.Get("matchExpressions")
	selector := metav1.LabelSelector{MatchLabels: equalities.TextMap()}
	for _, expression := range expressions.Items() {
		values := expression.Get("values")
		if len(values.Texts()) != values.Len() {
			return nil, errSelectorShape
		}
		selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{
			Key:      expression.Get("key").Text(),
			Operator: metav1.LabelSelectorOperator(expression.Get("operator").Text()),
			Values:   values.Texts(),
		})
	}
	if f.Map() == nil || len(selector.MatchLabels) != equalities.Len() || len(selector.MatchExpressions) != expressions.Len() {
		return nil, errSelectorShape
	}
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return nil, firstSelectorFault(selector, err)
	}
	return parsed, nil
}

// firstSelectorFault picks the same fault on every run, where the library takes whichever its map gives first.
func firstSelectorFault(selector metav1.LabelSelector, anyFault error) error {
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		if _, err := labels.NewRequirement(key, selection.Equals, []string{selector.MatchLabels[key]}); err != nil {
			return err
		}
	}
	return anyFault
}
