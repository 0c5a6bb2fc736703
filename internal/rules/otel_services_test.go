package rules

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
)

func collectorWith(id string, spec ...string) string {
	return document("opentelemetry.io/v1beta1", "OpenTelemetryCollector", id, append([]string{"spec:"}, spec...)...)
}

func collectorPodLabels(instance string) string {
	return "{app.kubernetes.io/managed-by: opentelemetry-operator, app.kubernetes.io/part-of: opentelemetry, " +
		"app.kubernetes.io/component: opentelemetry-collector, app.kubernetes.io/instance: " + instance + "}"
}

func collectorService(id, serviceType, instance string) string {
	return document("v1", "Service", id,
		"  labels: {app.kubernetes.io/managed-by: opentelemetry-operator, "+otelServiceTypeLabel+": "+serviceType+"}",
		"spec: {selector: "+collectorPodLabels(instance)+"}")
}

func TestSidecarServices(t *testing.T) {
	sidecar, service := collectorWith("shop/tap", "  mode: sidecar"), collectorService("shop/tap-collector", "base", "shop.tap")
	drops := func(name, collector, service string) ruleCase {
		return ruleCase{name: name, input: collector + service, want: []string{"warning drop ... OpenTelemetryCollector"}, edits: []string{service, ""}}
	}
	n50, n70 := strings.Repeat("n", 50), strings.Repeat("n", 70)
	namespace := strings.Repeat("s", 20)
	long := collectorWith(namespace+"/"+n50, "  mode: sidecar")
	longInstance := namespace[:12] + "." + n50
	route := func(id, backend string) string {
		return document("gateway.networking.k8s.io/v1", "GRPCRoute", id, "spec: {rules: [{backendRefs: ["+backend+"]}]}")
	}
	monitor := func(id string) string {
		return monitoringObject("ServiceMonitor", id, "spec: {selector: {matchLabels: {"+otelServiceTypeLabel+": base}}}")
	}
	runCases(t, sidecarServices.ID, []ruleCase{
		drops("base", sidecar, service),
		drops("v1alpha1", strings.Replace(sidecar, "v1beta1", "v1alpha1", 1), service),
		drops("a name with a dot", collectorWith("a.b", "  mode: sidecar"), collectorService("a-b-collector-extension", "extension", "shop.a.b")),
		drops("no namespace is known", collectorWith("tap", "  mode: sidecar"), collectorService("tap-collector", "base", "shop.tap")),
		drops("only the collector has a namespace", sidecar, collectorService("tap-collector", "base", "shop.tap")),
		drops("cut headless", long, collectorService(namespace+"/"+n50+"-col-headless", "headless", longInstance)),
		drops("cut monitoring", long, collectorService(namespace+"/"+n50+"-c-monitoring", "monitoring", longInstance)),
		drops("cut extension", long, collectorService(namespace+"/"+n50+"-co-extension", "extension", longInstance)),
		drops("the namespace is cut away", collectorWith(n70, "  mode: sidecar"), collectorService(n70[:53]+"-collector", "base", n70[:62])),
		drops("a route in another namespace", sidecar+route("bar/r", "{name: tap-collector}"), service),
		drops("a monitor in another namespace", sidecar+monitor("bar/m"), service),
		{name: "before its collector", input: webService("shop/web") + service + sidecar, want: []string{"drop"}, edits: []string{service, ""}},
		{name: "no collector", input: service},
		{name: "another mode", input: collectorWith("shop/tap", "  mode: deployment") + service},
		{name: "another namespace", input: sidecar + collectorService("bar/tap-collector", "base", "bar.tap")},
		{name: "another destination", settings: config.Config{Namespace: "bar"}, input: collectorWith("tap", "  mode: sidecar") + collectorService("tap-collector", "base", "shop.tap")},
		{name: "a namesake with Pods", input: collectorWith("tap", "  mode: sidecar") + collectorWith("shop/tap", "  mode: daemonset") + service},
		{name: "only the name matches", input: sidecar + webService("shop/tap-collector")},
		{name: "a wider selector", input: sidecar + strings.Replace(service, "selector: {", "selector: {a: b, ", 1)},
		{name: "Pods carry the labels", input: sidecar + service + podsOf("shop/web", "{labels: "+collectorPodLabels("shop.tap")+"}")},
		{name: "the collector is exempt", input: strings.Replace(sidecar, "spec:", "  annotations: {preadmit.dev/disable: otel/*}\nspec:", 1) + service},
		{name: "the user's own copy", input: sidecar + collectorService("shop/mine", "base", "shop.tap"), want: []string{"warning Service ... named tap-collector"}},
		{name: "a route refers to it", input: sidecar + service + route("bar/r", "{name: tap-collector, namespace: shop}"), want: []string{"warning Service ... GRPCRoute bar/r refers"}},
		{name: "a monitor refers to it", input: sidecar + service + monitor("shop/m"), want: []string{"warning Service ... ServiceMonitor shop/m refers"}},
	})
}
