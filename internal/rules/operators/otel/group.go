// Package otel holds the rules for the OpenTelemetry operator.
package otel

import (
	"embed"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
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

const otelGroup = "opentelemetry.io"

var (
	kindCollector       = schema.GroupKind{Group: otelGroup, Kind: "OpenTelemetryCollector"}
	kindInstrumentation = schema.GroupKind{Group: otelGroup, Kind: "Instrumentation"}
	kindTargetAllocator = schema.GroupKind{Group: otelGroup, Kind: "TargetAllocator"}
	kindVMServiceScrape = schema.GroupKind{Group: "operator.victoriametrics.com", Kind: "VMServiceScrape"}
)

// defaultMode does what the operator's webhook does before the CRD's rules read the mode.
func defaultMode(collector map[string]any) {
	spec, hasSpec := collector["spec"].(map[string]any)
	if _, hasMode := spec["mode"]; hasSpec && !hasMode {
		spec["mode"] = "deployment"
	}
}

const otelSource = "https://github.com/open-telemetry/opentelemetry-operator/blob/v0.158.0/"
