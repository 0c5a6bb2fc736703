package otel

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

var collectorComponents = &rule.Rule{
	ID:      "otel/collector-config",
	Summary: "The operator must be able to read a collector's config and the ports of its components.",
	Reason: "The webhook refuses an unknown protocol, a port above 65535, an endpoint that is not a string, and a tcplog or udplog receiver with no port. " +
		"It takes an endpoint with no colon for a port, and puts 0.0.0.0: before it. A v1alpha1 config string that does not parse becomes an empty config without a word. " +
		"Components that no pipeline uses are not looked at.",
	Upstream: otelUpstream,
	Link:     otelSource + "internal/otelconfig/config.go",
	WayOut:   "Correct the config. Write endpoints as HOST:PORT, with the port as digits.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{kindCollector},
	Run:      checkCollectorComponents,
}

func checkCollectorComponents(pass *rule.Pass) {
	config, err := collectorConfig(pass.Object)
	if err != nil {
		pass.Report(config, rule.Error("the config does not parse (%v), so the operator stores an empty one in its place", err).WayOut("Correct the YAML inside the string."))
		return
	}
	for _, receiver := range usedComponents(config, "receivers") {
		known := receiverProtocols(receiver)
		for _, protocol := range receiver.Get("protocols").Entries() {
			if known != nil && !slices.Contains(known, protocol.Key()) {
				pass.Report(protocol, rule.Error("the %s receiver has only the protocols %s"+webhookRefuses+"%s", componentType(receiver), rule.InWords(known), suggest.Hint(protocol.Key(), known)))
			}
		}
		if slices.Contains([]string{"tcplog", "udplog", "tcp_log", "udp_log"}, componentType(receiver)) && receiver.IsSet() {
			address := receiver.Get("endpoint")
			if address.Text() == "" {
				address = receiver.Get("listen_address")
			}
			if endpointPort(address.Text()) == 0 {
				pass.Report(address, rule.Error("the %s receiver has no port in %s"+webhookRefuses, componentType(receiver), address.Key()))
			}
		}
	}
	for _, endpoint := range listenerEndpoints(config) {
		switch text, isText := endpoint.Value.(string); {
		case !isText:
			pass.Report(endpoint, rule.Error("the endpoint is not a string"+webhookRefuses))
		case text != "" && !strings.Contains(text, ":"):
			pass.Report(endpoint, rule.Warning("the endpoint has no colon, so the webhook takes it for a port and stores 0.0.0.0:%s", text))
		case endpointPort(text) > 65535:
			pass.Report(endpoint, rule.Error("the port %d is above 65535"+webhookRefuses, endpointPort(text)))
		}
	}
}

// endpointPort returns the first digits that follow a colon, as the operator does, or 0.
func endpointPort(endpoint string) int64 {
	for _, part := range strings.Split(endpoint, ":")[1:] {
		if digits := part[:len(part)-len(strings.TrimLeft(part, "0123456789"))]; digits != "" {
			if port, err := strconv.ParseInt(digits, 10, 32); err == nil {
				return port
			}
			break
		}
	}
	return 0
}

var collectorTelemetry = &rule.Rule{
	ID:      "otel/telemetry",
	Summary: "Warns of a service.telemetry block that the operator throws away.",
	Reason: "The webhook reads the block into a fixed type. If one value does not fit, such as a port given as ${env:PORT} or a list under resource, " +
		"it replaces the whole block with its default, log settings included, and reports nothing.",
	Upstream: otelUpstream,
	Link:     otelSource + "internal/otelconfig/config.go",
	WayOut:   "Give the value the type that the operator expects.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{kindCollector},
	Run:      checkCollectorTelemetry,
}

func checkCollectorTelemetry(pass *rule.Pass) {
	config, _ := collectorConfig(pass.Object) // otel/collector-config reports one that does not parse.
	telemetry := config.Get("service", "telemetry")
	const pull, push = "metrics.readers[].pull.exporter.prometheus", "metrics.readers[].periodic"
	expectType[map[string]any](pass, "a map", telemetry.Select("metrics", "resource", pull, push))
	expectType[[]any](pass, "a list", telemetry.Select("metrics.readers", "metrics.views", push+".exporter.otlp.headers"))
	expectType[int64](pass, "a whole number", telemetry.Select(pull+".port", push+".interval", push+".timeout", push+".exporter.otlp.timeout"))
	expectType[bool](pass, "true or false", telemetry.Select(pull+".without_units", pull+".without_type_suffix", pull+".without_scope_info"))
	expectType[string](pass, "a string", append(telemetry.Select("metrics.level", "metrics.address", pull+".host"), telemetry.Get("resource").Entries()...))
}

func expectType[T any](pass *rule.Pass, description string, fields []manifest.Field) {
	for _, f := range fields {
		if _, fits := f.Value.(T); !fits && f.IsSet() {
			pass.Report(f, rule.Warning("the operator expects %s here, and replaces the whole of service.telemetry with its default", description))
		}
	}
}
