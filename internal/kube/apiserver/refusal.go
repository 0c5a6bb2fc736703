package apiserver

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// refusals turns the errors into refusals that point into the object. It keeps the server's wording, in a stable order.
func (f createResult) refusals(object map[string]any, kind kschema.GroupVersionKind) []Refusal {
	var refusals []Refusal
	for _, invalid := range f.invalid {
		if strings.HasPrefix(invalid.Detail, "some validation rules were not checked") {
			continue
		}
		shown := *invalid
		// The server misspells the path of a claim's size.
		path := manifest.ParsePath(strings.Replace(invalid.Field, "spec.resources[storage]", "spec.resources.requests[storage]", 1), object)
		if !isShortScalar(invalid.BadValue) {
			shown.BadValue = field.OmitValueType{}
		}
		if key, isData := strings.CutPrefix(invalid.Field, "data["); isData && redact.IsSecret(kind.GroupKind(), nil) {
			path, shown = inSecretData(object, strings.TrimSuffix(key, "]"), *invalid)
		}
		refusal := Refusal{Path: path, Message: shown.ErrorBody(), errorType: invalid.Type}
		if invalid.Field == managedFieldsPath.String() {
			refusal.Unless |= ClientSide
		}
		if f.tolerated[invalid] {
			refusal.Unless |= Unchanged
		}
		if dependsOnOtherFields(invalid, path, object) {
			refusal.Unless |= Completed
		}
		refusals = append(refusals, refusal)
	}
	slices.SortFunc(refusals, func(a, b Refusal) int {
		return cmp.Or(schema.ComparePaths(a.Path, b.Path), strings.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(refusals, Refusal.isSameAs)
}

// refusalsOf is [createResult.refusals] for errors that no live object may keep.
func refusalsOf(object map[string]any, kind kschema.GroupVersionKind, invalid ...*field.Error) []Refusal {
	return createResult{invalid: invalid}.refusals(object, kind)
}

// inSecretData places a fault of a Secret's entry where the user wrote it, and takes out what may be a value.
func inSecretData(secret map[string]any, key string, invalid field.Error) (manifest.Path, field.Error) {
	// The JSON parser's complaint about a Docker config quotes from it.
	if invalid.BadValue == "<secret contents redacted>" {
		invalid.Detail = "must be a JSON object"
	}
	invalid.BadValue = field.OmitValueType{}
	if _, isPlain := manifest.Keys("stringData", key).In(secret); isPlain {
		return manifest.Keys("stringData", key), invalid
	}
	return manifest.Keys("data", key), invalid
}

// dependsOnOtherFields is false only for a stated scalar, or an entry of a map such as labels, that is wrong in itself.
func dependsOnOtherFields(invalid *field.Error, path manifest.Path, object map[string]any) bool {
	value, _ := path.In(object)
	switch stated := value.(type) {
	case nil, []any:
		return true
	case map[string]any:
		blamed, _ := invalid.BadValue.(string)
		_, isKey := stated[blamed]
		isValue := slices.Contains(slices.Collect(maps.Values(manifest.Field{Value: stated}.TextMap())), blamed)
		if blamed == "" || (!isKey && !isValue) {
			return true
		}
	}
	return invalid.Type == field.ErrorTypeNotFound || invalid.Type == field.ErrorTypeForbidden ||
		(invalid.Type == field.ErrorTypeInvalid && namesCondition().MatchString(invalid.Detail))
}

// namesCondition matches the words with which the server blames a value for what another field is or lacks.
var namesCondition = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(when|unless|if|only be|may only|must be spec\.|` +
		`must match (the )?(spec|annotation)|cannot be (defined|set|used))`)
})

// isShortScalar is false for the Go structs that some errors carry, which would fill a screen.
func isShortScalar(value any) bool {
	v := reflect.Indirect(reflect.ValueOf(value))
	if v.Kind() == reflect.String {
		return v.Len() <= 200
	}
	return v.CanInt() || v.CanUint() || v.CanFloat() || v.Kind() == reflect.Bool
}
