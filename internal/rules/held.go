package rules

import (
	"fmt"

	"github.com/preadmit/preadmit/internal/manifest"
)

// hold counts an object that must stay in memory until the whole input is read, and ends the run past the limit.
func (r *run) hold(o *manifest.Object) {
	limit := 2 * min(max(r.settings.SizeLimit(), manifest.DefaultMaxSize), 1<<50)
	if r.held.Add(footprint(o.Value())) > limit {
		r.abort(&manifest.InputError{
			Position: manifest.Position{File: o.Position(nil).File},
			Reason:   fmt.Sprintf("the objects that are compared with each other need more than the limit of %d MiB of memory; --max-size raises it", limit>>20),
		})
	}
}

// footprint is about the number of bytes that Go needs for a value.
func footprint(value any) int64 {
	const scalar, mapHeader, mapEntry = 32, 300, 32
	size := int64(scalar)
	switch v := value.(type) {
	case string:
		size += int64(len(v))
	case []any:
		for _, item := range v {
			size += footprint(item)
		}
	case map[string]any:
		size += mapHeader
		for key, item := range v {
			size += mapEntry + int64(len(key)) + footprint(item)
		}
	}
	return size
}
