package linked

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/chart/common"
)

// Charts hand their top object to these two functions, and with it every byte of .Files. In Helm that can take longer than all the rest.

var (
	sprigFunctions = sync.OnceValue(sprig.GenericFuncMap)
	// filesType is the underlying type of .Files.
	filesType = reflect.TypeFor[map[string][]byte]()
)

func addShortcuts(functions template.FuncMap) {
	functions["dict"] = dict
	functions["deepCopy"] = deepCopy
}

// dict does not print a top object that stands where a key belongs. That text has addresses in it, so no chart can be using it.
func dict(pairs ...any) map[string]any {
	for i := 0; i < len(pairs); i += 2 {
		if isTopObject(pairs[i]) {
			pairs = slices.Clone(pairs)
			pairs[i] = "(the top object)"
		}
	}
	return sprigFunctions()["dict"].(func(...any) map[string]any)(pairs...)
}

func isTopObject(value any) bool {
	fields, _ := value.(map[string]any)
	if values, isValues := value.(common.Values); isValues {
		fields = values
	}
	_, hasCapabilities := fields["Capabilities"].(*common.Capabilities)
	return hasCapabilities
}

// deepCopy shares what no template can change, and leaves unusual types to sprig.
func deepCopy(value any) any {
	switch value := value.(type) {
	case string, bool, int, int64, float64:
		return value
	case map[string]any:
		return copyMap(value)
	case common.Values:
		return common.Values(copyMap(value))
	case []any:
		copied := slices.Clone(value)
		for i, item := range copied {
			copied[i] = copyEntry(item)
		}
		return copied
	}
	if value != nil && reflect.TypeOf(value).ConvertibleTo(filesType) {
		return value
	}
	return sprigFunctions()["deepCopy"].(func(any) any)(value)
}

func copyMap(fields map[string]any) map[string]any {
	copied := maps.Clone(fields)
	for key, field := range copied {
		copied[key] = copyEntry(field)
	}
	return copied
}

// copyEntry takes a nil, on which deepCopy itself fails as it does in Helm.
func copyEntry(value any) any {
	if value == nil {
		return nil
	}
	return deepCopy(value)
}
