package inventory

import (
	"iter"

	"github.com/preadmit/preadmit/internal/manifest"
)

// All yields the objects of every kind, in no order. It is for what needs their apps, and reads none of them.
func (x Inventory) All() iter.Seq[*manifest.Object] {
	return func(yield func(*manifest.Object) bool) {
		for _, objects := range x.byKind {
			for _, o := range objects {
				if !yield(o) {
					return
				}
			}
		}
	}
}
