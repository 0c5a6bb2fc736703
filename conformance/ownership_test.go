package conformance

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/manifest"
)

// ownedBy returns the server's own record of the values that the apply owns whole: scalars, and atomic lists and maps.
func ownedBy(t *testing.T, stored object.Object) *fieldpath.Set {
	owned := &fieldpath.Set{}
	for _, entry := range stored.At("metadata.managedFields").Items() {
		if entry.Get("manager").Text() == testcluster.Applier {
			text, err := json.Marshal(entry.Get("fieldsV1").Value)
			check(t, err)
			check(t, owned.FromJSON(bytes.NewReader(text)))
		}
	}
	return owned.Leaves()
}

// locate follows a path of the ownership record, which names list items by their keys.
func locate(o object.Object, path fieldpath.Path) manifest.Field {
	field := o.Root()
	for _, step := range path {
		switch {
		case step.FieldName != nil:
			field = field.Get(*step.FieldName)
		case step.Key != nil:
			field = itemWithKeys(field, *step.Key)
		}
	}
	return field
}

// itemWithKeys takes an item that leaves a key to its default only where none states them all.
func itemWithKeys(list manifest.Field, keys value.FieldList) manifest.Field {
	found := manifest.Field{Path: list.Path}
	for _, item := range list.Items() {
		differs := func(key value.Field) bool {
			return !value.Equals(key.Value, value.NewValueInterface(item.Get(key.Name).Value))
		}
		if !slices.ContainsFunc(keys, differs) {
			return item
		}
		if !slices.ContainsFunc(keys, func(key value.Field) bool { return item.Get(key.Name).IsSet() && differs(key) }) {
			found = item
		}
	}
	return found
}

// drift lists the owned values that are stored otherwise than they are stated.
func drift(t *testing.T, stated, stored object.Object) []object.Difference {
	var found []object.Difference
	for path := range ownedBy(t, stored).All() {
		want, got := locate(stated, path), locate(stored, path)
		statesNothing := !want.IsSet() || (reflect.DeepEqual(want.Value, map[string]any{}) && got.Map() != nil)
		// Such a value is owned, and so enforced, though it never comes back under its name.
		isWriteOnly := !got.IsSet() && (object.IsZero(want.Value) || want.Path.Under("stringData"))
		if !statesNothing && !isWriteOnly {
			found = append(found, object.Differences(want, got)...)
		}
	}
	if stated.Namespace() != "" {
		found = append(found, object.Differences(stated.At("metadata.namespace"), stored.At("metadata.namespace"))...)
	}
	// A null inside an atomic value states nothing either.
	return slices.DeleteFunc(found, func(d object.Difference) bool { return d.Want.Exists && !d.Want.IsSet() && !d.Got.Exists })
}

// ownedOnlyBy lists the fields of o that its apply owns and another apply does not, in whole or in part.
func ownedOnlyBy(o object.Object, owned, other *fieldpath.Set) []manifest.Path {
	var paths []manifest.Path
	for path := range owned.Difference(other).All() {
		below := other
		for _, step := range path {
			below = below.WithPrefix(step)
		}
		if field := locate(o, path); below.Empty() && field.IsSet() && !isListKey(path) {
			paths = append(paths, field.Path)
		}
	}
	return paths
}

// isListKey is true of a port's protocol, which belongs to whoever owns the item, stated or not.
func isListKey(path fieldpath.Path) bool {
	if len(path) < 2 {
		return false
	}
	item, name := path[len(path)-2].Key, path[len(path)-1].FieldName
	return item != nil && name != nil && slices.ContainsFunc(*item, func(key value.Field) bool { return key.Name == *name })
}
