package manifest

import (
	"bytes"
	"fmt"
)

const (
	// MaxDepth is how deep maps and lists may nest.
	MaxDepth = 1000
	// MaxAliasExpansion is how many bytes aliases may add to one source.
	MaxAliasExpansion = 16 << 20
	// MaxObjects is how many documents and List items one source may hold.
	MaxObjects = 200_000
	// MaxDensity is how many lines, commas, colons, dashes and brackets one object may hold.
	// Each may open a value, and the parser needs some hundred bytes for a value.
	MaxDensity = 1_000_000
	// MaxObjectSize is how many bytes one object's text may hold. The API server takes a tenth of it.
	MaxObjectSize = 32 << 20

	// valueWeight is what a value counts towards MaxAliasExpansion, besides its text.
	valueWeight = 4
)

var (
	errTooDeep   = fmt.Errorf("maps and lists nest deeper than the limit of %d", MaxDepth)
	errExpansion = fmt.Errorf("YAML aliases expand to more than the limit of %d MiB, or to nearly all of a document", MaxAliasExpansion>>20)
	errTooMany   = fmt.Errorf("the input holds more than the limit of %d objects", MaxObjects)
	errTooDense  = fmt.Errorf("the document holds more than the limit of %d MiB or %d lines and values for one object",
		MaxObjectSize>>20, MaxDensity)
)

func tooDense(text []byte) bool {
	if len(text) <= MaxDensity || len(text) > MaxObjectSize {
		return len(text) > MaxObjectSize
	}
	count := 0
	for _, indicator := range []string{"\n", ",", ":", "- ", "? ", "[", "{"} {
		count += bytes.Count(text, []byte(indicator))
	}
	return count > MaxDensity
}
