package inventory

import (
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// EveryNamespace stands for all namespaces in a query. No namespace can have this name.
const EveryNamespace = "*"

// LabelIndex finds objects by label selector. A query scans only the shortest list that must contain all its matches.
type LabelIndex struct {
	lists  map[labelTerm][]*Labelled
	firsts parallel.Memo[labelQuery, *Labelled]
}

// Labelled is an object in a [LabelIndex].
type Labelled struct {
	Object    *manifest.Object
	Namespace string
	labels    labels.Set
}

// labelTerm is the key of one list in the index: all objects of a namespace, those with a label key, or those with a key and value.
type labelTerm struct {
	namespace, key, value string
	hasValue              bool
}

type labelQuery struct{ namespace, selector string }

// NewLabelIndex returns an empty index. Once it is filled, it is safe for concurrent use.
func NewLabelIndex() *LabelIndex {
	return &LabelIndex{lists: map[labelTerm][]*Labelled{}}
}

// ByLabel indexes the objects of a kind by their own labels.
func (x Inventory) ByLabel(kind schema.GroupKind) *LabelIndex {
	return Memo(x, kind, func() *LabelIndex {
		index := NewLabelIndex()
		for _, o := range x.OfKind(kind) {
			index.Add(o, o.LiveNamespace(), o.Get("metadata", "labels").TextMap())
		}
		return index
	})
}

// Add indexes an object under these labels, which need not be its own.
func (x *LabelIndex) Add(o *manifest.Object, namespace string, set labels.Set) {
	entry := &Labelled{Object: o, Namespace: namespace, labels: set}
	file := func(term labelTerm) { x.lists[term] = append(x.lists[term], entry) }
	for _, scope := range []string{namespace, EveryNamespace} {
		file(labelTerm{namespace: scope})
		for key, value := range set {
			file(labelTerm{namespace: scope, key: key})
			file(labelTerm{scope, key, value, true})
		}
	}
}

// Matching yields the objects that a selector matches in each of the namespaces, which may be [EveryNamespace].
func (x *LabelIndex) Matching(selector labels.Selector, namespaces ...string) iter.Seq[*Labelled] {
	return func(yield func(*Labelled) bool) {
		for _, namespace := range namespaces {
			for _, list := range x.candidates(selector, namespace) {
				for _, entry := range list {
					if selector.Matches(entry.labels) && !yield(entry) {
						return
					}
				}
			}
		}
	}
}

func (x *LabelIndex) candidates(selector labels.Selector, namespace string) [][]*Labelled {
	best := [][]*Labelled{x.lists[labelTerm{namespace: namespace}]}
	fewest := len(best[0])
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		var lists [][]*Labelled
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

// First returns a match in one of the namespaces, or nil.
func (x *LabelIndex) First(selector labels.Selector, namespaces ...string) *Labelled {
	text := selector.String()
	for _, namespace := range namespaces {
		entry, _ := x.firsts.Get(labelQuery{namespace, text}, func() (*Labelled, error) {
			for entry := range x.Matching(selector, namespace) {
				return entry, nil
			}
			return nil, nil
		})
		if entry != nil {
			return entry
		}
	}
	return nil
}

// PossibleNamespaces returns the namespaces to query for objects that may end up in one of these.
// It adds "", and gives [EveryNamespace] if one of them is itself unknown.
func PossibleNamespaces(namespaces ...string) []string {
	if slices.Contains(namespaces, "") || slices.Contains(namespaces, EveryNamespace) {
		return []string{EveryNamespace}
	}
	return append([]string{""}, namespaces...)
}
