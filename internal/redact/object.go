package redact

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// LastApplied is the annotation in which kubectl repeats a whole object.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// Path leads to a value in an object, by keys and by [Item].
type Path []string

// Item is the step of a [Path] into a list.
const Item = "\x00item"

func (p Path) with(step string) Path { return append(slices.Clip(p), step) }

// IsSecret is the one test of whether an object's values must be masked. It allows for a typo: a kind in the wrong
// letter case, or a core kind other than ConfigMap that has a Secret's fields. object may be nil.
func IsSecret(kind schema.GroupKind, object map[string]any) bool {
	if strings.EqualFold(kind.Kind, "Secret") {
		return true
	}
	return kind.Group == "" && !strings.EqualFold(kind.Kind, "ConfigMap") && hasData(object)
}

func hasData(fields map[string]any) bool {
	_, hasEncoded := fields["data"]
	_, hasPlain := fields["stringData"]
	return hasEncoded || hasPlain
}

// IsPublic reports whether a scalar at path in a Secret is certainly not one of its values.
// Anything else may be: a misspelled or misindented data is as secret as the real one.
func IsPublic(path Path) bool {
	if len(path) < 2 || path[0] != "metadata" {
		return len(path) == 1 && slices.Contains([]string{"apiVersion", "kind", "type", "immutable"}, path[0])
	}
	switch path[1] {
	case "name", "generateName", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp":
		return len(path) == 2
	case "labels", "annotations", "finalizers":
		return len(path) == 3 && path[2] != LastApplied && !isInvalidKey(path)
	case "ownerReferences":
		return len(path) == 4 && path[2] == Item
	}
	return false
}

func isInvalidKey(path Path) bool {
	key := path[len(path)-1]
	if key == Item || len(validation.IsConfigMapKey(key)) == 0 {
		return false
	}
	return path[0] != "metadata" || len(validation.IsQualifiedName(strings.ToLower(key))) > 0
}

// holdsStrayData reports whether a Secret's data is indented too far, so that it lies among the labels or annotations.
func holdsStrayData(secret map[string]any, path Path) bool {
	return len(path) >= 2 && path[0] == "metadata" && hasData(mapAt(secret, path[:2]...))
}

func mapAt(object map[string]any, keys ...string) map[string]any {
	for _, key := range keys {
		object, _ = object[key].(map[string]any)
	}
	return object
}

// Object is a Kubernetes object whose values are masked by their place.
type Object struct {
	Value    map[string]any
	IsSecret bool
	// Text is the YAML or JSON that it was read from.
	Text []byte
}

// HidesKey reports whether the last key of a path may be a Secret's value. Two typos turn a value into a key:
// a missing space, as in {password:value}, and a comma, as in {password: val,ue}.
func (o Object) HidesKey(path Path) bool {
	if !o.IsSecret {
		return false
	}
	if isInvalidKey(path) {
		return true
	}
	isEntry := len(path) == 2 && (path[0] == "data" || path[0] == "stringData")
	return isEntry && isEmpty(mapAt(o.Value, path[0])[path[1]]) && o.hasBareKey(path[1])
}

func isEmpty(value any) bool { return value == nil || value == "" }

// hasBareKey reports whether the key stands in a flow map with no colon after it.
func (o Object) hasBareKey(key string) bool {
	for rest := o.Text; ; {
		before, after, found := bytes.Cut(rest, []byte(key))
		if !found {
			return false
		}
		next := bytes.TrimSpace(after)
		isAlone := bytes.HasPrefix(next, []byte(",")) || bytes.HasPrefix(next, []byte("}"))
		if isAlone && bytes.HasSuffix(bytes.TrimSpace(before), []byte(",")) {
			return true
		}
		rest = after
	}
}

// Masked returns a copy of the object with masks, which mark the values that differ from old.
func (o Object) Masked(old map[string]any) any { return o.masked(nil, o.Value, old) }

// Field returns a copy of a value that is or will be at path, or one [Mask] for all of it if it holds a Secret's value.
func (o Object) Field(path Path, value any) any {
	shown := o.masked(path, value, value)
	if o.IsSecret && !reflect.DeepEqual(shown, value) {
		return Mask
	}
	return shown
}

func (o Object) masked(path Path, value, old any) any {
	switch v := value.(type) {
	case nil:
		return nil
	case map[string]any:
		olds, _ := old.(map[string]any)
		shown := make(map[string]any, len(v))
		for key, field := range v {
			if o.HidesKey(path.with(key)) {
				shown[KeyMask] = Mask
			} else {
				shown[key] = o.masked(path.with(key), field, olds[key])
			}
		}
		return shown
	case []any:
		olds := make([]any, len(v))
		if list, isList := old.([]any); isList {
			copy(olds, list)
		}
		shown := make([]any, len(v))
		for i, item := range v {
			shown[i] = o.masked(path.with(Item), item, olds[i])
		}
		return shown
	}
	switch {
	case !o.hidesValue(path):
		return value
	case value == old:
		return Mask
	}
	return ChangedMask
}

func (o Object) hidesValue(path Path) bool {
	if o.IsSecret {
		return !IsPublic(path) || holdsStrayData(o.Value, path)
	}
	return slices.Contains(path, LastApplied)
}
