// Package keda holds the rules for KEDA's ScaledObjects and ScaledJobs.
package keda

import (
	"embed"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{
	Name:     "keda",
	Examples: examples,
	Rules:    []*rule.Rule{scaledObjectSpec, triggers, scaleTarget, authentication},
}

const (
	upstream = "KEDA 2.20.2"
	source   = "https://github.com/kedacore/keda/blob/v2.20.2/"
)

var (
	scaledObjects = []schema.GroupKind{inventory.ScaledObject}
	triggerKinds  = []schema.GroupKind{inventory.ScaledObject, {Group: inventory.ScaledObject.Group, Kind: "ScaledJob"}}
)

// isResource reports whether a trigger is one that the HorizontalPodAutoscaler measures by itself.
func isResource(trigger manifest.Field) bool {
	kind := trigger.Get("type").Text()
	return kind == "cpu" || kind == "memory"
}
