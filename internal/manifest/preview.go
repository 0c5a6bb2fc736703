package manifest

import (
	"bytes"
	"reflect"
)

// Preview returns the text of a finished object before and after its edits, for a diff.
// after is nil for a dropped object. line is where before starts in the source, or 0 where the
// texts are not the user's own: for a Secret, whose values are masked, and for an item of a List
// that could not be cut up.
func (o *Object) Preview() (before, after []byte, line int) {
	f := o.fragment
	if f.holdsOnly(o) && !o.IsSecret(nil) {
		before, after, line = bytes.Clone(f.text), bytes.Clone(f.result()), f.line
	} else {
		old, current := f.reread(f.text, o.base), o.Value()
		before, after = YAML(o.masked(nil, old, old)), YAML(o.masked(nil, current, old))
	}
	if o.dropped {
		after = nil
	}
	return before, after, line
}

// masked hides the secret scalars of value, and marks those that differ from old.
func (o *Object) masked(path Path, value, old any) any {
	switch v := value.(type) {
	case map[string]any:
		hidden := make(map[string]any, len(v))
		for key, field := range v {
			was, _ := Step{Key: key}.in(old)
			hidden[key] = o.masked(path.Key(key), field, was)
		}
		return hidden
	case nil:
		return nil
	}
	switch {
	case !o.IsSecret(path):
		return value
	case reflect.DeepEqual(value, old):
		return Masked
	}
	return "(secret, changed)"
}
