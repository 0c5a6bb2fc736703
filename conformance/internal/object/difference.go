package object

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Difference is a place where two values part.
type Difference struct {
	Want, Got manifest.Field
}

func (d Difference) String() string {
	return fmt.Sprintf("%s is %.200s, not %.200s", d.Want.Path, shown(d.Got), shown(d.Want))
}

func shown(field manifest.Field) string {
	if !field.Exists {
		return "absent"
	}
	return manifest.Inline(field.Value)
}

// Differences compares maps key by key, and lists of one length item by item. A null is not an absent key.
func Differences(want, got manifest.Field) []Difference {
	if want.Exists == got.Exists && reflect.DeepEqual(want.Value, got.Value) {
		return nil
	}
	var found []Difference
	switch wantItems, gotItems := want.Items(), got.Items(); {
	case want.Map() != nil && got.Map() != nil:
		keys := maps.Clone(want.Map())
		maps.Copy(keys, got.Map())
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			found = append(found, Differences(want.Get(key), got.Get(key))...)
		}
	case len(wantItems) > 0 && len(wantItems) == len(gotItems):
		for i := range wantItems {
			found = append(found, Differences(wantItems[i], gotItems[i])...)
		}
	default:
		found = []Difference{{want, got}}
	}
	return found
}

// IsZero reports whether a value is false, 0, "", [] or {}.
func IsZero(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == false || value == int64(0) || value == ""
}
