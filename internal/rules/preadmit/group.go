// Package preadmit holds the rules about preadmit's own annotations.
package preadmit

import (
	"embed"

	"github.com/preadmit/preadmit/internal/engine/rule"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{
	Name:     "preadmit",
	Examples: examples,
	Rules: []*rule.Rule{
		disableAnnotation,
		annotateWarnings,
	},
}
