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

// LabelIndex finds objects by label selector. It indexes a namespace when that is first asked for.
type LabelIndex struct {
	tableOf func(namespace string) *labelTable
}

// Labelled is an object in a [LabelIndex].
type Labelled struct {
	Object    *manifest.Object
	Namespace string
	labels    labels.Set
}

// labelTable is one namespace of an index. A query scans only the shortest list that must contain all its matches.
type labelTable struct {
	lists map[labelTerm][]*Labelled
	// firsts is by selector.
	firsts parallel.Memo[string, *Labelled]
}

// labelTerm is the key of one list in a table: all objects, those with a label key, or those with a key and value.
type labelTerm struct {
	key, value string
	hasValue   bool
}

// IndexBy indexes objects under labels that need not be their own. labelsOf returns nil for an object that is left out.
// topic names the index, and must be unique to the caller.
func (x Inventory) IndexBy(topic string, kinds []schema.GroupKind, labelsOf func(*manifest.Object) labels.Set) LabelIndex {
	return LabelIndex{func(namespace string) *labelTable {
		return Memo(x, [2]string{topic, namespace}, func() *labelTable {
			table := &labelTable{lists: map[labelTerm][]*Labelled{}}
			for _, kind := range kinds {
				for _, o := range x.In(kind, namespace) {
					table.add(o, labelsOf(o))
				}
			}
			return table
		})
	}}
}

// LabelsOf returns an object's own labels. They are never nil.
func LabelsOf(o *manifest.Object) labels.Set { return o.Get("metadata", "labels").TextMap() }

// ByLabel indexes the objects of a kind by their own labels.
func (x Inventory) ByLabel(kind schema.GroupKind) LabelIndex {
	return x.IndexBy(kind.String(), []schema.GroupKind{kind}, LabelsOf)
}

func (t *labelTable) add(o *manifest.Object, set labels.Set) {
	if set == nil {
		return
	}
	entry := &Labelled{Object: o, Namespace: o.LiveNamespace(), labels: set}
	file := func(term labelTerm) { t.lists[term] = append(t.lists[term], entry) }
	file(labelTerm{})
	for key, value := range set {
		file(labelTerm{key, value, true})
		if key != "" {
			file(labelTerm{key: key})
		}
	}
}

// Matching yields the objects that a selector matches in each of the namespaces, which may be [EveryNamespace].
func (x LabelIndex) Matching(selector labels.Selector, namespaces ...string) iter.Seq[*Labelled] {
	return func(yield func(*Labelled) bool) {
		for _, namespace := range namespaces {
			for _, list := range x.tableOf(namespace).candidates(selector) {
				for _, entry := range list {
					if selector.Matches(entry.labels) && !yield(entry) {
						return
					}
				}
			}
		}
	}
}

func (t *labelTable) candidates(selector labels.Selector) [][]*Labelled {
	best := [][]*Labelled{t.lists[labelTerm{}]}
	fewest := len(best[0])
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		var lists [][]*Labelled
		switch requirement.Operator() {
		case selection.Exists:
			lists = append(lists, t.lists[labelTerm{key: requirement.Key()}])
		case selection.Equals, selection.In:
			for _, value := range requirement.Values().List() {
				lists = append(lists, t.lists[labelTerm{requirement.Key(), value, true}])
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
func (x LabelIndex) First(selector labels.Selector, namespaces ...string) *Labelled {
	text := selector.String()
	for _, namespace := range namespaces {
		entry, _ := x.tableOf(namespace).firsts.Get(text, func() (*Labelled, error) {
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
