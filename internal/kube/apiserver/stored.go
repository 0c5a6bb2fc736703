package apiserver

import (
	"cmp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// comparedMetadata is the part of an object's own metadata that an apply owns. The server sets the rest.
var comparedMetadata = []string{"labels", "annotations", "finalizers", "ownerReferences"}

// ownership says how an apply treats the value that encloses a field.
type ownership uint8

const (
	// byField means that other writers may own the fields beside it.
	byField ownership = iota
	// inAtomicMap is an atomic map or struct, which a client-side apply still merges field by field.
	inAtomicMap
	// inAtomicList is an atomic list, which every apply replaces.
	inAtomicList
)

func (o ownership) inside(shape *schema.Shape) ownership {
	switch {
	case !shape.Atomic:
		return o
	case shape.Type == schema.List:
		return inAtomicList
	}
	return max(o, inAtomicMap)
}

// storedEdits returns the edits that make an object say what is stored, without claiming another field,
// and the list items that are not stored at all.
// hasGoType says that a diff reads the kind into its Go type first, which hides zeros and nulls.
func storedEdits(shape *schema.Shape, object, stored map[string]any, hasGoType bool) (edits []Edit, lostItems []manifest.Path) {
	kind, _ := object["kind"].(string)
	c := comparer{path: make(manifest.Path, 0, 16), kind: kind, hasGoType: hasGoType}
	for key, value := range object {
		// The server folds stringData into data, which a rule of its own does too.
		isFolded := object["stringData"] != nil && (key == "stringData" || key == "data")
		isContent := key != "apiVersion" && key != "kind" && key != "metadata" && key != "status"
		if child := shape.Child(key); child != nil && isContent && !isFolded {
			c.path = append(c.path[:0], manifest.Step{Key: key})
			c.compare(child, value, stored[key], byField)
		}
	}
	statedMetadata, _ := object["metadata"].(map[string]any)
	storedMetadata, _ := stored["metadata"].(map[string]any)
	for _, key := range comparedMetadata {
		c.path = append(c.path[:0], manifest.Step{Key: "metadata"}, manifest.Step{Key: key})
		c.compare(shape.Child("metadata").Child(key), statedMetadata[key], storedMetadata[key], byField)
	}
	slices.SortFunc(c.edits, compareEdits)
	slices.SortFunc(c.lostItems, schema.ComparePaths)
	return c.edits, c.lostItems
}

func compareEdits(a, b Edit) int { return schema.ComparePaths(a.Path, b.Path) }

type comparer struct {
	kind      string
	hasGoType bool
	path      manifest.Path
	edits     []Edit
	lostItems []manifest.Path
	// itemKeys identify the list item that is compared next.
	itemKeys []schema.ListKey
}

var anyShape = &schema.Shape{}

func (c *comparer) write(cause Cause, stated, stored any, enclosing ownership) {
	isDefault := stated == nil || isZero(stated)
	text := manifest.Inline(stored)
	// A device taint's default time is the moment of the request.
	isNow := isDefault && c.path.Last().Key == "timeAdded"
	if !isNow && !strings.Contains(text, generatedUID) && !strings.Contains(text, generatedSuffix) {
		c.edits = append(c.edits, Edit{
			Cause: cause, Path: slices.Clone(c.path), Value: stored,
			Derived:        isDefault && isDerived(c.kind, c.path),
			ServerSideOnly: cause == Defaulted && enclosing == inAtomicMap,
		})
	}
}

// remove notes a stated value that is not stored.
func (c *comparer) remove(stated any, enclosing ownership) {
	edit := Edit{Cause: Omitted, Path: slices.Clone(c.path)}
	_, isMap := stated.(map[string]any)
	switch {
	case stated != nil && !isZero(stated):
		edit.Cause = Pruned
	case enclosing == inAtomicList:
	case enclosing == inAtomicMap:
		edit.ServerSideOnly = true
	// Deployers add an annotation of their own to every object, and their diffs ignore empty annotations.
	case c.hasGoType, len(c.path) == 2 && c.path.Under("metadata", "annotations"):
		edit.Cause = enforced
	// No writer may set this to true.
	case c.kind == "CustomResourceDefinition" && c.path.Under("spec", "preserveUnknownFields"):
	// To a server-side apply an empty map owns none of the keys that others put there.
	case isMap:
		edit.ServerSideOnly = true
	default:
		edit.Cause = Released
	}
	c.edits = append(c.edits, edit)
}

// compare takes nil for a value that is absent or null. Outside an atomic value a stated null
// is left alone, since it may be there to clear a live field.
func (c *comparer) compare(shape *schema.Shape, stated, stored any, enclosing ownership) {
	statedMap, isMap := stated.(map[string]any)
	storedMap, isStoredMap := stored.(map[string]any)
	statedList, isList := stated.([]any)
	storedList, isStoredList := stored.([]any)
	switch {
	case stated == nil:
		if enclosing != byField && stored != nil {
			c.write(Defaulted, nil, stored, enclosing)
		}
	case stored == nil:
		if !c.path.Last().IsIndex {
			c.remove(stated, enclosing)
		}
	case isMap && isStoredMap:
		c.compareMaps(shape, statedMap, storedMap, enclosing.inside(shape))
	case isList && isStoredList && len(statedList) == len(storedList):
		depth := len(c.path)
		for i := range statedList {
			c.path = append(c.path[:depth], manifest.Step{Index: i, IsIndex: true})
			c.itemKeys = shape.Keys
			c.compare(cmp.Or(shape.Element, anyShape), statedList[i], storedList[i], enclosing.inside(shape))
		}
	case isMap || isList:
		if enclosing.inside(shape) != byField {
			c.write(Rewritten, stated, stored, enclosing)
		} else if len(storedList) < len(statedList) {
			c.noteLostItems(shape.Keys, statedList, storedList)
		}
	case !sameScalar(stated, stored):
		c.write(Rewritten, stated, stored, enclosing)
	}
}

func (c *comparer) noteLostItems(keys []schema.ListKey, stated, stored []any) {
	isStored := map[string]bool{}
	for _, item := range stored {
		identity, _ := identify(item, keys)
		isStored[identity] = true
	}
	for i, item := range stated {
		if identity, identified := identify(item, keys); identified && !isStored[identity] {
			c.lostItems = append(c.lostItems, c.path.Index(i))
		}
	}
}

func (c *comparer) compareMaps(shape *schema.Shape, stated, stored map[string]any, owned ownership) {
	depth := len(c.path)
	itemKeys := c.itemKeys
	c.itemKeys = nil
	if !c.path.Last().IsIndex {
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
		case isKey:
			c.compare(child, stated[key], stored[key], inAtomicList)
		case !c.hasGoType && owned != byField && stated[key] == nil && !isStored:
			c.remove(nil, owned)
		case !isStated && stored[key] == nil:
			// A diff tells a stored null, such as the apiGroup of a claim's dataSource, from no key.
			c.write(Defaulted, nil, nil, owned)
		default:
			c.compare(child, stated[key], stored[key], owned)
		}
	}
	for key := range stated {
		compareField(key)
	}
	if owned == byField {
		return
	}
	for key := range stored {
		if _, isStated := stated[key]; !isStated {
			compareField(key)
		}
	}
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
