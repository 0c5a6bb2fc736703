// Package workload holds the rules about valid workloads whose controller cannot make their Pods.
package workload

import (
	"embed"

	"github.com/preadmit/preadmit/internal/engine/rule"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "workload", Examples: examples, Rules: []*rule.Rule{statefulSetName}}
