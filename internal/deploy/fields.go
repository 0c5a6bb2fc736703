package deploy

import (
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Pointer is a JSON pointer, cut into keys.
type Pointer []string

// Selector finds fields in one version of an object. Of two items of a list, it gives the earlier first.
type Selector func(object func() map[string]any) []Pointer

// Fields is a set of an object's fields.
type Fields struct {
	Of        *manifest.Object
	Selectors []Selector
	// HasPointers says that some are given as pointers, which are found without reading the object.
	HasPointers bool
	// IsOpen says that any other field may belong to the set too, by something that is not evaluated.
	IsOpen bool
	// SparesOthers says that [Fields.Restore] takes no field from the live object only for lying beside one of the set.
	SparesOthers bool
}

// MayCover reports whether a field may be among them.
func (f Fields) MayCover(field manifest.Path) bool {
	keys := make([]string, len(field))
	for n, step := range field {
		keys[n] = step.Key
		if step.IsIndex {
			keys[n] = strconv.Itoa(step.Index)
		}
	}
	// The live Secret has its stringData as data.
	stored := keys
	if field.Under("stringData") {
		stored = slices.Concat([]string{"data"}, keys[1:])
	}
	return f.IsOpen || f.Has(func(above Pointer) bool {
		return len(above) <= len(keys) && (slices.Equal(above, keys[:len(above)]) || slices.Equal(above, stored[:len(above)]))
	})
}

// Has reports whether the pointer of any field passes a test.
func (f Fields) Has(test func(Pointer) bool) bool {
	return slices.ContainsFunc(f.Selectors, func(find Selector) bool { return slices.ContainsFunc(find(f.Of.Value), test) })
}

// Without returns a copy of any version of the object that lacks the fields.
func (f Fields) Without(object map[string]any) map[string]any {
	object = runtime.DeepCopyJSON(object)
	for _, find := range f.Selectors {
		for _, pointer := range slices.Backward(find(func() map[string]any { return object })) {
			if len(pointer) > 0 {
				removed(object, pointer)
			}
		}
	}
	return object
}

// removed changes a map in place.
func removed(value any, at Pointer) any {
	switch v := value.(type) {
	case map[string]any:
		if inner, exists := v[at[0]]; exists && len(at) > 1 {
			v[at[0]] = removed(inner, at[1:])
		} else {
			delete(v, at[0])
		}
	case []any:
		switch n, err := strconv.Atoi(at[0]); {
		case err != nil || n < 0 || n >= len(v):
		case len(at) == 1:
			return slices.Delete(v, n, n+1)
		default:
			v[n] = removed(v[n], at[1:])
		}
	}
	return value
}

// Transplant gives a third object the patch that turns one object into another.
type Transplant func(from, to, onto map[string]any) (map[string]any, error)

// Restore returns sent with the live values of the fields, as a sync with RespectIgnoreDifferences=true sends it.
// A list that a patch replaces in full comes from the live object in full.
// See normalizeTargetResources in https://github.com/argoproj/argo-cd/blob/v3.5.1/controller/sync.go.
func (f Fields) Restore(sent, live map[string]any, transplant Transplant) (map[string]any, error) {
	if len(f.Selectors) == 0 {
		return sent, nil
	}
	bareSent, bareLive := f.Without(sent), f.Without(live)
	bareLive["status"] = live["status"]
	if live["status"] == nil {
		delete(bareLive, "status")
	}
	restored, err := transplant(bareLive, live, bareSent)
	if err == nil && f.SparesOthers {
		spare(restored, sent, bareSent, bareLive)
	}
	return restored, err
}

// spare takes back what the patch did to fields that are not of the set.
func spare(restored, sent, bareSent, bareLive map[string]any) {
	for key := range bareLive {
		if _, isSent := sent[key]; !isSent {
			delete(restored, key)
		}
	}
	for key, bare := range bareSent {
		inRestored, isMap := restored[key].(map[string]any)
		inSent, wasMap := sent[key].(map[string]any)
		inBare, _ := bare.(map[string]any)
		inLive, _ := bareLive[key].(map[string]any)
		if isMap && wasMap {
			spare(inRestored, inSent, inBare, inLive)
		} else if reflect.DeepEqual(bare, sent[key]) {
			restored[key] = bare
		}
	}
}
