package rules

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/suggest"
)

var collectorComponents = &Rule{
	ID:      "otel/collector-config",
	Summary: "The operator must be able to read a collector's config and the ports of its components.",
	Reason: "The webhook refuses an unknown protocol, a port above 65535, an endpoint that is not a string, and a tcplog or udplog receiver with no port. " +
		"It takes an endpoint with no colon for a port, and puts 0.0.0.0: before it. A v1alpha1 config string that does not parse becomes an empty config without a word. " +
		"Components that no pipeline uses are not looked at.",
	Upstream: otelUpstream,
	WayOut:   "Correct the config. Write endpoints as HOST:PORT, with the port as digits.",
	kinds:    []schema.GroupKind{kindCollector},
	apply:    checkCollectorComponents,
}

func checkCollectorComponents(c *Context) {
	config, err := collectorConfig(c.Object)
	if err != nil {
		c.Report(config, Error("the config does not parse (%v), so the operator stores an empty one in its place", err).WayOut("Correct the YAML inside the string."))
		return
	}
	for _, receiver := range usedComponents(config, "receivers") {
		known := receiverProtocols(receiver)
		for _, protocol := range receiver.Get("protocols").Entries() {
			if known != nil && !slices.Contains(known, protocol.Key()) {
				c.Report(protocol, Error("the %s receiver has only the protocols %s"+webhookRefuses+"%s", componentType(receiver), inWords(known), suggest.Hint(protocol.Key(), known)))
			}
		}
		if slices.Contains([]string{"tcplog", "udplog", "tcp_log", "udp_log"}, componentType(receiver)) && receiver.IsSet() {
			address := receiver.Get("endpoint")
			if address.Text() == "" {
				address = receiver.Get("listen_address")
			}
			if endpointPort(address.Text()) == 0 {
				c.Report(address, Error("the %s receiver has no port in %s"+webhookRefuses, componentType(receiver), address.Key()))
			}
		}
	}
	for _, endpoint := range listenerEndpoints(config) {
		switch text, isText := endpoint.Value.(string); {
		case !isText:
			c.Report(endpoint, Error("the endpoint is not a string"+webhookRefuses))
		case text != "" && !strings.Contains(text, ":"):
			c.Report(endpoint, Warning("the endpoint has no colon, so the webhook takes it for a port and stores 0.0.0.0:%s", text))
		case endpointPort(text) > 65535:
			c.Report(endpoint, Error("the port %d is above 65535"+webhookRefuses, endpointPort(text)))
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

var collectorTelemetry = &Rule{
	ID:      "otel/telemetry",
	Summary: "Warns of a service.telemetry block that the operator throws away.",
	Reason: "The webhook reads the block into a fixed type. If one value does not fit, such as a port given as ${env:PORT} or a list under resource, " +
		"it replaces the whole block with its default, log settings included, and reports nothing.",
	Upstream: otelUpstream,
	WayOut:   "Give the value the type that the operator expects.",
	kinds:    []schema.GroupKind{kindCollector},
	apply:    checkCollectorTelemetry,
}

func checkCollectorTelemetry(c *Context) {
	config, _ := collectorConfig(c.Object) // otel/collector-config reports one that does not parse.
	telemetry := config.Get("service", "telemetry")
	const pull, push = "metrics.readers[].pull.exporter.prometheus", "metrics.readers[].periodic"
	expectType[map[string]any](c, "a map", fieldsAt(telemetry, "metrics", "resource", pull, push))
	expectType[[]any](c, "a list", fieldsAt(telemetry, "metrics.readers", "metrics.views", push+".exporter.otlp.headers"))
	expectType[int64](c, "a whole number", fieldsAt(telemetry, pull+".port", push+".interval", push+".timeout", push+".exporter.otlp.timeout"))
	expectType[bool](c, "true or false", fieldsAt(telemetry, pull+".without_units", pull+".without_type_suffix", pull+".without_scope_info"))
	expectType[string](c, "a string", append(fieldsAt(telemetry, "metrics.level", "metrics.address", pull+".host"), telemetry.Get("resource").Entries()...))
}

func expectType[T any](c *Context, description string, fields []manifest.Field) {
	for _, f := range fields {
		if _, fits := f.Value.(T); !fits && f.IsSet() {
			c.Report(f, Warning("the operator expects %s here, and replaces the whole of service.telemetry with its default", description))
		}
	}
}
