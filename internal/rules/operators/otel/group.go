// Package otel holds the rules for the OpenTelemetry operator.
package otel

import (
	"cmp"
	"embed"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{
	Name:     "otel",
	Examples: examples,
	Webhooks: map[schema.GroupKind]func(map[string]any){kindCollector: defaultMode},
	Rules: []*rule.Rule{
		nullComponents,
		webhookValues,
		sidecarServices,
		collectorSpec,
		collectorComponents,
		collectorTelemetry,
		instrumentationSpec,
		sidecarInjection,
		oldOperator,
	},
}

const (
	upstream = "OpenTelemetry operator 0.158.0"
	source   = "https://github.com/open-telemetry/opentelemetry-operator/blob/v0.158.0/"
	apiGroup = "opentelemetry.io"

	webhookRefuses = ", so the operator's webhook refuses the object"
)

var (
	kindCollector       = schema.GroupKind{Group: apiGroup, Kind: "OpenTelemetryCollector"}
	kindInstrumentation = schema.GroupKind{Group: apiGroup, Kind: "Instrumentation"}
	kindTargetAllocator = schema.GroupKind{Group: apiGroup, Kind: "TargetAllocator"}
	kindVMServiceScrape = schema.GroupKind{Group: "operator.victoriametrics.com", Kind: "VMServiceScrape"}
)

// defaultMode fills in the mode, as the operator's mutating webhook does before the CRD's CEL rules read it.
func defaultMode(collector map[string]any) {
	spec, hasSpec := collector["spec"].(map[string]any)
	if _, hasMode := spec["mode"]; hasSpec && !hasMode {
		spec["mode"] = "deployment"
	}
}

// refused is the finding for what the operator's webhook refuses.
func refused(format string, args ...any) rule.Finding {
	return rule.Error(format+webhookRefuses, args...)
}

func modeOf(collector *manifest.Object) string {
	return cmp.Or(collector.Get("spec", "mode").Text(), "deployment")
}

func isSidecar(collector *manifest.Object) bool { return modeOf(collector) == "sidecar" }
