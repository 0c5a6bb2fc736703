// Package manifesttest helps tests to spell paths.
package manifesttest

import (
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Path reads a dotted path in which a number is an index, as in spec.ports.0.name.
func Path(dotted string) manifest.Path {
	var path manifest.Path
	for step := range strings.FieldsFuncSeq(dotted, func(r rune) bool { return r == '.' }) {
		if index, err := strconv.Atoi(step); err == nil {
			path = path.Index(index)
		} else {
			path = path.Key(step)
		}
	}
	return path
}
