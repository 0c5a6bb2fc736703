package server

import (
	"cmp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/schema"
)

// comparedMetadata is the part of an object's own metadata that an apply owns. The server sets the rest.
var comparedMetadata = []string{"labels", "annotations", "finalizers", "ownerReferences"}

// derivedDefaults follow from other fields, so a copy of one would go stale when those change.
var derivedDefaults = []string{"imagePullPolicy", "pullPolicy", "targetPort", "hostPort", "serviceAccount", "serviceAccountName", "externalTrafficPolicy"}

// storedEdits returns the edits that make an object say what is stored, without claiming another field.
func storedEdits(shape *schema.Shape, object, stored map[string]any) []Edit {
	c := comparer{path: make(manifest.Path, 0, 16), dropsNulls: object["kind"] == schema.CRDKind.Kind}
	for key, value := range object {
		// The server folds stringData into data, which a rule of its own does too.
		isFolded := object["stringData"] != nil && (key == "stringData" || key == "data")
		if child := shape.Child(key); child != nil && !isFolded && key != "apiVersion" && key != "kind" && key != "metadata" && key != "status" {
			c.path = append(c.path[:0], manifest.Step{Key: key})
			c.compare(child, value, stored[key], false)
		}
	}
	statedMetadata, _ := object["metadata"].(map[string]any)
	storedMetadata, _ := stored["metadata"].(map[string]any)
	for _, key := range comparedMetadata {
		c.path = append(c.path[:0], manifest.Step{Key: "metadata"}, manifest.Step{Key: key})
		c.compare(shape.Child("metadata").Child(key), statedMetadata[key], storedMetadata[key], false)
	}
	slices.SortFunc(c.edits, compareEdits)
	return c.edits
}

func compareEdits(a, b Edit) int { return schema.ComparePaths(a.Path, b.Path) }

type comparer struct {
	path  manifest.Path
	edits []Edit
	// itemKeys identify the list item that is compared next.
	itemKeys []schema.ListKey
	// dropsNulls says that nulls inside atomic values are removed. Argo CD ignores them only in
	// the kinds whose Go types it has.
	dropsNulls bool
}

var anyShape = &schema.Shape{}

func (c *comparer) add(cause Cause, value any) {
	if text := manifest.Inline(value); !strings.Contains(text, generatedUID) && !strings.Contains(text, generatedSuffix) {
		c.edits = append(c.edits, Edit{cause, slices.Clone(c.path), value})
	}
}

// compare takes nil for a value that is absent or null. Outside an atomic value a stated null
// is left alone, since it may be there to clear a live field.
func (c *comparer) compare(shape *schema.Shape, stated, stored any, insideAtomic bool) {
	statedMap, isMap := stated.(map[string]any)
	storedMap, isStoredMap := stored.(map[string]any)
	statedList, isList := stated.([]any)
	storedList, isStoredList := stored.([]any)
	switch {
	case stated == nil:
		if insideAtomic && stored != nil {
			c.add(Defaulted, stored)
		}
	case stored == nil:
		if !c.path.Last().IsIndex {
			c.add(causeOfLoss(stated), nil)
		}
	case isMap && isStoredMap:
		c.compareMaps(shape, statedMap, storedMap, insideAtomic || shape.Atomic)
	case isList && isStoredList && len(statedList) == len(storedList):
		depth := len(c.path)
		for i := range statedList {
			c.path = append(c.path[:depth], manifest.Step{Index: i, IsIndex: true})
			c.itemKeys = shape.Keys
			c.compare(cmp.Or(shape.Element, anyShape), statedList[i], storedList[i], insideAtomic || shape.Atomic)
		}
	case isMap || isList:
		if insideAtomic || shape.Atomic {
			c.add(Rewritten, stored)
		}
	case sameScalar(stated, stored):
	case isZero(stated) && !insideAtomic && slices.Contains(derivedDefaults, c.path.Last().Key):
		c.add(Derived, nil)
	default:
		c.add(Rewritten, stored)
	}
}

func (c *comparer) compareMaps(shape *schema.Shape, stated, stored map[string]any, ownedWhole bool) {
	depth, itemKeys := len(c.path), c.itemKeys
	if c.itemKeys = nil; !c.path.Last().IsIndex {
		itemKeys = nil
	}
	compareField := func(key string) {
		child := shape.Child(key)
		if shape.Type == schema.Any {
			child = anyShape
		}
		c.path = append(c.path[:depth], manifest.Step{Key: key})
		_, isStated := stated[key]
		_, isStored := stored[key]
		isKey := slices.ContainsFunc(itemKeys, func(k schema.ListKey) bool { return k.Name == key })
		switch {
		case child == nil:
		case isKey && !isStored:
			// A client-side apply cannot merge an item without its key, even an empty one.
		case c.dropsNulls && ownedWhole && stated[key] == nil && !isStored:
			c.add(Omitted, nil)
		case !isStated && stored[key] == nil:
			// Argo CD tells a stored null, such as the apiGroup of a claim's dataSource, from no key.
			c.add(Defaulted, nil)
		default:
			c.compare(child, stated[key], stored[key], ownedWhole || isKey)
		}
	}
	for key := range stated {
		compareField(key)
	}
	if !ownedWhole {
		return
	}
	for key := range stored {
		if _, isStated := stated[key]; !isStated {
			compareField(key)
		}
	}
}

func causeOfLoss(stated any) Cause {
	if isZero(stated) {
		return Omitted
	}
	return Pruned
}

func isZero(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return value == "" || value == false || value == int64(0)
}

// sameScalar allows for the float fields of a CRD's schema, in which 1 is stored as 1.0.
func sameScalar(stated, stored any) bool {
	if n, isInt := stated.(int64); isInt && stored == any(float64(n)) {
		return true
	}
	return stated == stored
}
