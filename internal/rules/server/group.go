// Package server brings objects into their stored form, and gives the API server's verdict.
package server

import (
	"embed"

	"github.com/preadmit/preadmit/internal/engine/rule"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{
	Name:     "server",
	Examples: examples,
	Rules: []*rule.Rule{
		// These two edit without a verdict, so that the rest can share one.
		unknownFields,
		secretData,
		removeGatedFields,
		prunedFields,
		droppedValues,
		canonicalValues,
		serverDefaults,
		// This one follows the edits, which may take the field away.
		laterFields,
		apiVersions,
		serverValidation,
		missingSchema,
		duplicateObject,
	},
}
