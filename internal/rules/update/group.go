// Package update reports what is refused only because of the object that the cluster holds already.
package update

import (
	"embed"

	"github.com/preadmit/preadmit/internal/engine/rule"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{
	Name:     "update",
	Examples: examples,
	Rules:    []*rule.Rule{versionLabels, immutableField, mergedObject, storedVersion, claimExpansion, forcedRecreation, notJudged},
}
