package otel_test

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func collectorPodLabels(instance string) string {
	return "{app.kubernetes.io/managed-by: opentelemetry-operator, app.kubernetes.io/part-of: opentelemetry, " +
		"app.kubernetes.io/component: opentelemetry-collector, app.kubernetes.io/instance: " + instance + "}"
}

func collectorService(id, serviceType, instance string) string {
	return Document("v1", "Service", id,
		"  labels: {app.kubernetes.io/managed-by: opentelemetry-operator, "+"operator.opentelemetry.io/collector-service-type"+": "+serviceType+"}",
		"spec: {selector: "+collectorPodLabels(instance)+"}")
}

func TestSidecarServices(t *testing.T) {
	sidecar := CollectorWith("shop/tap", "  mode: sidecar")
	service := collectorService("shop/tap-collector", "base", "shop.tap")
	drops := func(name, collector, service string) Case {
		return Case{Name: name, Input: collector + service, Want: []string{"warning drop ... OpenTelemetryCollector"}, Edits: []string{service, ""}}
	}
	n50, n70 := strings.Repeat("n", 50), strings.Repeat("n", 70)
	namespace := strings.Repeat("s", 20)
	long := CollectorWith(namespace+"/"+n50, "  mode: sidecar")
	longInstance := namespace[:12] + "." + n50
	route := func(id, backend string) string {
		return Document("gateway.networking.k8s.io/v1", "GRPCRoute", id, "spec: {rules: [{backendRefs: ["+backend+"]}]}")
	}
	monitor := func(id string) string {
		return MonitoringObject("ServiceMonitor", id, "spec: {selector: {matchLabels: {"+"operator.opentelemetry.io/collector-service-type"+": base}}}")
	}
	RunCases(t, "otel/sidecar-services", []Case{
		drops("base", sidecar, service),
		drops("v1alpha1", strings.Replace(sidecar, "v1beta1", "v1alpha1", 1), service),
		drops("a name with a dot", CollectorWith("a.b", "  mode: sidecar"), collectorService("a-b-collector-extension", "extension", "shop.a.b")),
		drops("no namespace is known", CollectorWith("tap", "  mode: sidecar"), collectorService("tap-collector", "base", "shop.tap")),
		drops("only the collector has a namespace", sidecar, collectorService("tap-collector", "base", "shop.tap")),
		drops("cut headless", long, collectorService(namespace+"/"+n50+"-col-headless", "headless", longInstance)),
		drops("cut monitoring", long, collectorService(namespace+"/"+n50+"-c-monitoring", "monitoring", longInstance)),
		drops("cut extension", long, collectorService(namespace+"/"+n50+"-co-extension", "extension", longInstance)),
		drops("the namespace is cut away", CollectorWith(n70, "  mode: sidecar"), collectorService(n70[:53]+"-collector", "base", n70[:62])),
		drops("a route in another namespace", sidecar+route("bar/r", "{name: tap-collector}"), service),
		drops("a monitor in another namespace", sidecar+monitor("bar/m"), service),
		{Name: "before its collector", Input: WebService("shop/web") + service + sidecar, Want: []string{"drop"}, Edits: []string{service, ""}},
		{Name: "no collector", Input: service},
		{Name: "another mode", Input: CollectorWith("shop/tap", "  mode: deployment") + service},
		{Name: "another namespace", Input: sidecar + collectorService("bar/tap-collector", "base", "bar.tap")},
		{Name: "another destination", Settings: config.Config{Namespace: "bar"}, Input: CollectorWith("tap", "  mode: sidecar") + collectorService("tap-collector", "base", "shop.tap")},
		{Name: "a collector of the same name with Pods", Input: CollectorWith("tap", "  mode: sidecar") + CollectorWith("shop/tap", "  mode: daemonset") + service},
		{Name: "only the name matches", Input: sidecar + WebService("shop/tap-collector")},
		{Name: "a wider selector", Input: sidecar + strings.Replace(service, "selector: {", "selector: {a: b, ", 1)},
		{Name: "Pods carry the labels", Input: sidecar + service + PodsOf("shop/web", "{labels: "+collectorPodLabels("shop.tap")+"}")},
		{Name: "the collector is exempt", Input: strings.Replace(sidecar, "spec:", "  annotations: {preadmit.dev/disable: otel/*}\nspec:", 1) + service},
		{Name: "the user's own copy", Input: sidecar + collectorService("shop/mine", "base", "shop.tap"), Want: []string{"warning Service ... named tap-collector"}},
		{Name: "a route refers to it", Input: sidecar + service + route("bar/r", "{name: tap-collector, namespace: shop}"), Want: []string{"warning Service ... GRPCRoute bar/r refers"}},
		{Name: "a monitor refers to it", Input: sidecar + service + monitor("shop/m"), Want: []string{"warning Service ... ServiceMonitor shop/m refers"}},
	})
}
