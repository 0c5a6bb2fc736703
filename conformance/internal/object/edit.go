package object

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Edit sets or removes one field.
type Edit struct {
	Path    manifest.Path
	Value   any
	Removes bool
}

// Set returns an edit of the field below some dot-separated keys.
func Set(keys string, value any) Edit {
	return Edit{Path: manifest.Keys(strings.Split(keys, ".")...), Value: value}
}

// Remove returns an edit that takes a key out of its map.
func Remove(path manifest.Path) Edit { return Edit{Path: path, Removes: true} }

func (e Edit) String() string {
	if e.Removes {
		return e.Path.String() + " left out"
	}
	return e.Path.String() + " = " + manifest.Inline(e.Value)
}

// With returns a copy with the edits made. Missing maps are added; an edit in a missing list item does nothing.
func (o Object) With(edits ...Edit) Object {
	edited := runtime.DeepCopyJSON(o)
	for _, edit := range edits {
		edit.makeIn(edited, edit.Path)
	}
	return edited
}

func (e Edit) makeIn(value any, path manifest.Path) (edited any, isMade bool) {
	if len(path) == 0 {
		return runtime.DeepCopyJSONValue(e.Value), true
	}
	step := path[0]
	if step.IsIndex {
		list, _ := value.([]any)
		if step.Index >= len(list) {
			return value, false
		}
		list[step.Index], isMade = e.makeIn(list[step.Index], path[1:])
		return list, isMade
	}
	fields, isMap := value.(map[string]any)
	if e.Removes && (len(path) == 1 || !isMap) {
		delete(fields, step.Key)
		return value, isMap
	}
	child, isMade := e.makeIn(fields[step.Key], path[1:])
	if !isMade {
		return value, false
	}
	if !isMap {
		fields = map[string]any{}
	}
	fields[step.Key] = child
	return fields, true
}
