package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// maskedKey stands in for a key that may be a Secret's value.
const maskedKey = "(hidden key)"

// HoldsSecrets reports whether the object is a Secret, or is meant to be one and misspells its kind.
func (o *Object) HoldsSecrets() bool {
	kind := strings.ToLower(o.kind.Kind)
	// Where two objects have run together, the last one's kind hides the first one's.
	if kind == "secret" || (o.fragment.repeatsKeys && secretKind().Match(o.fragment.text)) {
		return true
	}
	return o.kind.Group == "" && kind != "configmap" && (o.Get("data").Exists || o.Get("stringData").Exists)
}

var secretKind = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ -]*kind: *["']?Secret\b`) })

// holdsStrayData reports whether a Secret's labels or annotations have its data among them, by a slip of indentation.
func holdsStrayData(f Field) bool {
	return len(f.Path) == 2 && f.Path.Under("metadata") && (f.Get("data").Exists || f.Get("stringData").Exists)
}

// strayValues returns the values of such a map.
func (o *Object) strayValues() (values []string) {
	for _, key := range []string{"labels", "annotations"} {
		if f := o.Get("metadata", key); holdsStrayData(f) {
			for _, entry := range f.Entries() {
				if entry.IsSet() && entry.Value != "" {
					values = append(values, fmt.Sprint(entry.Value), o.Typed(entry.Path))
				}
			}
		}
	}
	return values
}

func (o *Object) showableMessage(message string) string {
	if o.HoldsSecrets() {
		for _, value := range o.strayValues() {
			message = strings.ReplaceAll(message, strconv.Quote(value), Masked)
		}
	}
	return message
}

// isPublic reports whether a scalar at path in a Secret is known not to be one of its values.
// Anything else may be: a misspelled or misindented data is as secret as the real one.
func isPublic(path Path) bool {
	if !path.Under("metadata") || len(path) < 2 {
		return len(path) == 1 && slices.Contains([]string{"apiVersion", "kind", "type", "immutable"}, path[0].Key)
	}
	switch path[1].Key {
	case "name", "generateName", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp":
		return len(path) == 2
	case "labels", "annotations", "finalizers":
		return len(path) == 3 && path[2].Key != lastApplied && !isHiddenKey(path)
	case "ownerReferences":
		return len(path) == 4 && path[2].IsIndex
	}
	return false
}

// isHiddenKey reports whether the last key of a path in a Secret is invalid. A missing space,
// as in {password:value}, or an env file with no equals sign puts the value into such a key.
func isHiddenKey(path Path) bool {
	last := path.Last()
	return !last.IsIndex && len(validation.IsConfigMapKey(last.Key)) > 0 &&
		(!path.Under("metadata") || len(validation.IsQualifiedName(strings.ToLower(last.Key))) > 0)
}

func (o *Object) showablePath(path Path) Path {
	if len(path) == 0 || !o.HoldsSecrets() {
		return path
	}
	shown := slices.Clone(path)
	for i := range path {
		if isHiddenKey(path[:i+1]) {
			shown[i].Key = maskedKey
		}
	}
	return shown
}

func (o *Object) showable(path Path, value any) any {
	if value != nil && o.HoldsSecrets() && (!isAllPublic(Field{Path: path, Value: value}) || len(o.strayValues()) > 0) {
		return Masked
	}
	return runtime.DeepCopyJSONValue(value)
}

func isAllPublic(f Field) bool {
	if f.Len() == 0 {
		return isPublic(f.Path)
	}
	return !slices.ContainsFunc(append(f.Entries(), f.Items()...), func(child Field) bool { return !isAllPublic(child) })
}

// IsEncrypted reports whether SOPS has encrypted the object. Its checksum covers every value, so any edit breaks it.
func (o *Object) IsEncrypted() bool {
	if o.finished {
		return o.encryptedWhenFinished
	}
	sops, _ := o.value["sops"].(map[string]any)
	return sops["mac"] != nil
}

var placeholderPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$[{(A-Z]|\{\{|<[\w:/#.|\- ]+>`) })

// MayBePlaceholder reports whether a later step may fill in part of a text. It knows the forms
// of envsubst, Flux, Go and Jinja templates, and Argo CD's Vault plugin.
func MayBePlaceholder(text string) bool { return placeholderPattern().MatchString(text) }

// HasSetterComment reports whether a comment in the object's text asks kpt or Flux to set a value.
func (o *Object) HasSetterComment() bool {
	return slices.ContainsFunc([]string{"kpt-set:", `"$kpt-set"`, `"$imagepolicy"`, `"$openapi"`}, func(marker string) bool {
		return bytes.Contains(o.fragment.text, []byte(marker))
	})
}
