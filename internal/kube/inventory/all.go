package inventory

import (
	"iter"

	"github.com/preadmit/preadmit/internal/manifest"
)

// All yields the objects of every kind, in no order. Reading more than its annotations may parse an object again.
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
