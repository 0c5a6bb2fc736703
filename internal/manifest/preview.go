package manifest

import (
	"bytes"

	"github.com/preadmit/preadmit/internal/redact"
)

// Preview returns the text of a finished object before and after its edits, for a diff.
// after is nil for a dropped object. line is where before starts in the source, or 0 where the
// texts are not the user's own: for an object whose values are masked by their place, and for an item
// of a List that could not be cut up.
func (o *Object) Preview() (before, after []byte, line int) {
	f := o.fragment
	if f.holdsOnly(o) && !o.HoldsSecrets() && !bytes.Contains(f.text, []byte(redact.LastApplied)) {
		before, after, line = bytes.Clone(f.text), bytes.Clone(f.result()), f.line
	} else {
		old := f.original(o)
		before = YAML(o.maskable(old).Masked(old))
		after = YAML(o.maskable(o.Value()).Masked(old))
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
