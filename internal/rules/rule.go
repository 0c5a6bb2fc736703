// Package rules holds every change and check, and runs them in one explicit order.
package rules

import (
	"embed"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Rule is one change or check.
type Rule struct {
	// ID is group/kebab-name, and never changes once released.
	ID string
	// Summary is one line.
	Summary string
	// Reason says what goes wrong without the rule.
	Reason string
	// Upstream names the program and version that the behaviour was read from.
	Upstream string
	// WayOut says what the user can do. It goes into each record that gives none of its own.
	WayOut string
	// OptIn rules run only when they are enabled.
	OptIn bool

	// kinds are what the rule is applied to; nil means every kind.
	kinds []schema.GroupKind
	// related rules look at other objects through Context.Index, so they are applied to one object at a time.
	// One that has no kinds may only report, since it also meets objects that are already written.
	related bool
	apply   func(*Context)
}

func (r *Rule) covers(kind schema.GroupKind) bool {
	return r.kinds == nil || slices.Contains(r.kinds, kind)
}

//go:embed examples
var examples embed.FS

// Example returns manifests on which the rule fires.
func (r *Rule) Example() []byte { return r.example(".yaml") }

// NearMiss returns similar manifests that the rule leaves alone.
func (r *Rule) NearMiss() []byte { return r.example(".near-miss.yaml") }

func (r *Rule) example(suffix string) []byte {
	text, _ := examples.ReadFile("examples/" + r.ID + suffix) // A test sees to it that both exist.
	return text
}
