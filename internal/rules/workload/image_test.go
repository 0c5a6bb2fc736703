package workload

import (
	"testing"

	"github.com/distribution/reference"
)

func FuzzPlainImage(f *testing.F) {
	for _, image := range []string{"web:1", "ghcr.io/shop/web-ui:1.2-rc", "a:1/b", "a.b/c:d.e", "a-/b", "a:b:c"} {
		f.Add(image)
	}
	f.Fuzz(func(t *testing.T, image string) {
		if _, err := reference.ParseNormalizedNamed(image); isPlainImage(image) && err != nil {
			t.Errorf("%q passes for plain, and the parser says: %v", image, err)
		}
	})
}
