package deploy

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Fields is a set of an object's fields.
type Fields struct {
	// Pointers are JSON pointers, each cut into keys.
	Pointers [][]string
	// IsOpen says that any other field may belong to the set too, by an expression that is not evaluated.
	IsOpen bool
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
	return f.IsOpen || slices.ContainsFunc(f.Pointers, func(above []string) bool {
		return len(above) <= len(keys) && (slices.Equal(above, keys[:len(above)]) || slices.Equal(above, stored[:len(above)]))
	})
}

// Restore gives sent the live value at each pointer, as a sync with RespectIgnoreDifferences=true does.
// See normalizeTargetResources in https://github.com/argoproj/argo-cd/blob/v3.4.3/controller/sync.go.
func (f Fields) Restore(sent, live map[string]any) {
	for _, pointer := range f.Pointers {
		if pointer[0] != "status" {
			restored(sent, live, pointer)
		}
	}
}

// restored changes sent in place where it can. nil stands for no value.
func restored(sent, live any, keys []string) any {
	if len(keys) == 0 {
		return runtime.DeepCopyJSONValue(live)
	}
	if items, isList := sent.([]any); isList {
		liveItems, _ := live.([]any)
		if n, err := strconv.Atoi(keys[0]); err == nil && n >= 0 && n < min(len(items), len(liveItems)) {
			items[n] = restored(items[n], liveItems[n], keys[1:])
		}
		return sent
	}
	fields, isMap := sent.(map[string]any)
	liveFields, _ := live.(map[string]any)
	switch value := restored(fields[keys[0]], liveFields[keys[0]], keys[1:]); {
	case value == nil:
		delete(fields, keys[0])
	case isMap:
		fields[keys[0]] = value
	case sent == nil:
		return map[string]any{keys[0]: value}
	}
	return sent
}
