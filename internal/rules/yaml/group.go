// Package yaml holds the rules about valid YAML that means something else than it seems to.
package yaml

import (
	"embed"

	"github.com/preadmit/preadmit/internal/engine/rule"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "yaml", Examples: examples, Rules: []*rule.Rule{unknownTag}}
