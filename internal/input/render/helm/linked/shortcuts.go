package linked

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"
)

// Each of these gives what Helm gives, in less time.

var (
	sprigFunctions = sync.OnceValue(sprig.GenericFuncMap)
	// filesType is the underlying type of .Files.
	filesType = reflect.TypeFor[map[string][]byte]()
)

func (r *release) addShortcuts(functions template.FuncMap) {
	// Charts hand their top object to these two, and with it every byte of .Files.
	functions["dict"] = dict
	functions["deepCopy"] = deepCopy
	functions["toYaml"] = r.toYAML
}

// toYAML converts each value once. Charts print the same labels into every object, and may be rendered again.
func (r *release) toYAML(value any) string {
	asJSON, err := json.Marshal(value)
	if err != nil {
		return ""
	}
	text, isKnown := r.yamlOf[string(asJSON)]
	if !isKnown {
		asYAML, _ := yaml.JSONToYAML(asJSON) // Helm prints nothing for an error.
		text = strings.TrimSuffix(string(asYAML), "\n")
		r.yamlOf[string(asJSON)] = text
	}
	return text
}

// dropCopiesOfLibraries empties each copy that a subchart has of one of the top chart's libraries, so that it is not parsed.
// The top chart's copy would override all its definitions.
func dropCopiesOfLibraries(top, parent *chart.Chart) {
	isSameFile := func(a, b *common.File) bool { return a.Name == b.Name && bytes.Equal(a.Data, b.Data) }
	isLibrary := func(c *chart.Chart) bool { return c.Metadata.Type == "library" }
	for _, subchart := range parent.Dependencies() {
		isCopied := func(own *chart.Chart) bool {
			return isLibrary(own) && slices.EqualFunc(own.Templates, subchart.Templates, isSameFile)
		}
		if parent != top && isLibrary(subchart) && slices.ContainsFunc(top.Dependencies(), isCopied) {
			subchart.Templates = nil
		}
		dropCopiesOfLibraries(top, subchart)
	}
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
