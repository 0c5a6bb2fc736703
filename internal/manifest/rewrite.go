package manifest

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
)

// write works out the fragment's edited text, once.
func (f *fragment) write() {
	if f.written || f.dropped() {
		return
	}
	f.written = true
	edits, hasDuplicates := f.gatherEdits()
	if edits == nil {
		return
	}
	f.output = f.splice(edits, hasDuplicates)
	if f.holdsValue(f.output) {
		return
	}
	f.output = f.encode()
	f.reencoded = true
	if !f.holdsValue(f.output) || !f.wasReadRight() {
		f.failure = &InputError{f.position(nil), "the edited object cannot be written so that it reads back the same"}
	}
}

// gatherEdits joins the edits of the fragment's objects into one tree, and takes dropped items out of the value.
func (f *fragment) gatherEdits() (edits *edit, dropsDuplicates bool) {
	if f.list != nil && f.list.Changed() {
		edits = f.list.edits
	}
	// From the back, so that a removal leaves the paths of the remaining objects as they are.
	for _, o := range slices.Backward(f.objects) {
		if !o.Changed() {
			continue
		}
		if edits == nil {
			edits = &edit{}
		}
		if o.dropped {
			edits.removeItem(f.root, o.base[:len(o.base)-1], o.base.Last().Index)
		} else {
			*edits.touch(o.base) = *o.edits
			dropsDuplicates = dropsDuplicates || o.edits.dropsDuplicates
		}
	}
	return edits, dropsDuplicates
}

// splice returns nil for a layout that it cannot handle.
func (f *fragment) splice(edits *edit, dropsDuplicates bool) (text []byte) {
	defer func() {
		if recover() != nil {
			text = nil
		}
	}()
	root := f.tree()
	if root == nil {
		return nil
	}
	s := splicer{
		patcher:  patcher{emitter: f.emitter(), text: f.text},
		walksAll: dropsDuplicates || bytes.IndexByte(f.text, '&') >= 0,
		anchors:  map[*node]any{},
	}
	s.walk(place{child: child{value: root}}, edits, f.root, false)
	return s.patched()
}

func (f *fragment) emitter() emitter {
	return emitter{lineEnd: f.document.lineEnd, isJSON: f.document.isJSON}
}

func (f *fragment) holdsValue(text []byte) bool {
	if text == nil {
		return false
	}
	result, err := f.parseText(text)
	return err == nil && reflect.DeepEqual(result.value, f.root)
}

// wasReadRight compares the skimmer with the parser. Encoding anew writes out every value, so a misread one would be deployed.
func (f *fragment) wasReadRight() bool {
	skimmed, _ := f.decodeText(f.text)
	parsed, err := f.parseText(f.text)
	return err == nil && reflect.DeepEqual(skimmed.value, parsed.value)
}

// encode writes the value anew. Of the comments it keeps those at the top.
func (f *fragment) encode() []byte {
	e := f.emitter()
	if e.isJSON {
		return fmt.Appendf(nil, "%s%s", e.inline(f.root), f.text[len(bytes.TrimRight(f.text, " \t\r\n")):])
	}
	var text []byte
	indent := 0
	for line := range bytes.Lines(f.text) {
		if !isBlank(line) {
			if f.isItem {
				indent = len(line) - len(bytes.TrimLeft(line, " "))
			}
			break
		}
		text = append(text, line...)
	}
	return append(text, e.block(f.root, indent)...)
}

// CheckComments returns an error if writing the stream has lost a comment, as it does in a layout that cannot be spliced.
func (s *Stream) CheckComments() error {
	for _, d := range s.documents {
		for _, f := range append(slices.Clip(d.items), d.whole) {
			if f.reencoded && bytes.Count(f.output, []byte("#")) < bytes.Count(f.text, []byte("#")) {
				const message = "this object cannot be edited without losing comments; give each key a value, as in {a: null} for {a}"
				return &InputError{f.position(nil), message}
			}
		}
	}
	return nil
}
