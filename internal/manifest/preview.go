package manifest

import (
	"bytes"
)

// Preview returns the text of a finished object before and after its edits, for a diff.
// after is nil for a dropped object. line is where before starts in the source, or 0 where the
// texts are not the user's own: for a Secret, whose values are masked, and for an item of a List
// that could not be cut up.
func (o *Object) Preview() (before, after []byte, line int) {
	f := o.fragment
	isSecret := o.HoldsSecrets()
	if f.holdsOnly(o) && !isSecret {
		before, after, line = bytes.Clone(f.text), bytes.Clone(f.result()), f.line
	} else {
		old, current := f.original(o), o.Value()
		if before, after = YAML(old), YAML(current); isSecret {
			before, after = YAML(masked(nil, old, old)), YAML(masked(nil, current, old))
		}
	}
	if o.dropped {
		after = nil
	}
	return before, after, line
}

// original returns an object as it was read. The objects of a List that could not be cut up share one parse.
func (f *fragment) original(o *Object) map[string]any {
	if f.holdsOnly(o) {
		return f.reread(f.text, o.base)
	}
	f.nodesLock.Lock()
	defer f.nodesLock.Unlock()
	if f.unedited == nil {
		result, _ := f.decodeText(f.text) // It has been decoded before.
		f.unedited = result.value
	}
	value, _ := o.base.In(f.unedited)
	return Field{Value: value}.Map()
}

// masked hides the keys and scalars of a Secret that may be its values, and marks those that differ from old.
func masked(path Path, value, old any) any {
	switch v := value.(type) {
	case map[string]any:
		hidden := make(map[string]any, len(v))
		for key, field := range v {
			was, _ := Step{Key: key}.in(old)
			switch {
			case isHiddenKey(path.Key(key)):
				hidden[maskedKey] = Masked
			case field != nil && holdsStrayData(Field{Path: path, Value: v, Exists: true}):
				hidden[key] = Masked
			default:
				hidden[key] = masked(path.Key(key), field, was)
			}
		}
		return hidden
	case []any:
		hidden := make([]any, len(v))
		for i, item := range v {
			was, _ := Step{Index: i, IsIndex: true}.in(old)
			hidden[i] = masked(path.Index(i), item, was)
		}
		return hidden
	}
	switch {
	case value == nil || isPublic(path):
		return value
	case value == old:
		return Masked
	}
	return MaskedChange
}
