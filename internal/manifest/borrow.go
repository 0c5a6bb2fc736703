package manifest

import (
	"bytes"
	"hash/maphash"

	"k8s.io/apimachinery/pkg/runtime"
)

// Borrow spares [Parse] each document that is, byte for byte, the text of one of these objects. Their editing must have ended.
func Borrow(streams []*Stream, earlier []*Object) {
	if len(earlier) == 0 {
		return
	}
	seed, byText := maphash.MakeSeed(), make(map[uint64]*Object, len(earlier))
	for _, o := range earlier {
		if !o.Changed() && len(o.base) == 0 && !o.fragment.isItem {
			byText[maphash.Bytes(seed, o.fragment.text)] = o
		}
	}
	for _, stream := range streams {
		for _, f := range stream.fragments() {
			lender := byText[maphash.Bytes(seed, f.text)]
			if lender != nil && !f.isItem && bytes.Equal(lender.fragment.text, f.text) && lender.fragment.document.isJSON == f.document.isJSON {
				f.lender = lender
			}
		}
	}
}

// borrow takes the lender's value, or a copy of it if that may be edited.
func (f *fragment) borrow() {
	value := f.lender.Value()
	if !f.document.stream.route.IsSentAsIs {
		value = runtime.DeepCopyJSON(value)
	}
	f.root, f.repeatsKeys = value, f.lender.fragment.repeatsKeys
}
