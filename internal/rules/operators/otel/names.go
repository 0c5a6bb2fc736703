package otel

import (
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/rules/checks"
)

const (
	otelUpstream = "OpenTelemetry operator 0.158.0"

	otelServiceTypeLabel = "operator.opentelemetry.io/collector-service-type"
	otelManager          = "opentelemetry-operator"
)

var otelServiceTypes = []string{"base", "headless", "monitoring", "extension"}

// otelServiceName returns the name that the operator gives a collector's Service of one type.
func otelServiceName(collector, serviceType string) string {
	base := otelSuffixedName(collector, "-collector")
	if serviceType == "base" {
		return base
	}
	return otelSuffixedName(base, "-"+serviceType)
}

func otelSuffixedName(name, suffix string) string {
	name = name[:min(len(name), validation.DNS1123LabelMaxLength-len(suffix))] + suffix
	return strings.Map(func(r rune) rune {
		if checks.IsAlphanumeric(r) {
			return r
		}
		return '-'
	}, strings.ToLower(trimToAlphanumeric(name)))
}

// otelInstance returns NAMESPACE.NAME, cut to a label's length from the end of the namespace first.
func otelInstance(namespace, collector string) string {
	const room = validation.LabelValueMaxLength - len(".")
	collector = collector[:min(len(collector), room)]
	namespace = namespace[:min(len(namespace), room-len(collector))]
	return trimToAlphanumeric(namespace + "." + collector)
}

// otelPodSelector returns the selector of the Services that the operator builds.
func otelPodSelector(instance string) labels.Set {
	return labels.Set{
		checks.ManagedByLabel:         otelManager,
		checks.InstanceLabel:          instance,
		"app.kubernetes.io/part-of":   "opentelemetry",
		"app.kubernetes.io/component": "opentelemetry-collector",
	}
}

func trimToAlphanumeric(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return !checks.IsAlphanumeric(r) })
}
