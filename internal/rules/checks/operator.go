// Package checks holds what the rules of several operators have in common.
package checks

import "github.com/preadmit/preadmit/internal/manifest"

// The labels with which operators mark what they build.
const (
	InstanceLabel  = "app.kubernetes.io/instance"
	ManagedByLabel = "app.kubernetes.io/managed-by"
)

// IsV1alpha1 reports whether an object has that version, in which several operators use other fields.
func IsV1alpha1(o *manifest.Object) bool { return o.Kind().Version == "v1alpha1" }
