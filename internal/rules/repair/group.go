// Package repair mends the slips in YAML that an apply refuses or misreads.
package repair

import (
	"embed"

	"github.com/preadmit/preadmit/internal/engine/rule"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{
	Name:     "repair",
	Examples: examples,
	Rules: []*rule.Rule{
		duplicateKeys,
		quoteScalars,
		unquoteScalars,
		repairNulls,
		duplicateEnv,
	},
}
