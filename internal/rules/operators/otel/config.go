package otel

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var collectorComponents = &rule.Rule{
	ID:      "otel/collector-config",
	Summary: "The operator must be able to read a collector's config and the ports of its components.",
	Reason: "The webhook refuses an unknown protocol, a port above 65535, an endpoint that is not a string, and a tcplog or udplog " +
		"receiver with no port. It takes an endpoint with no colon for a port, and puts 0.0.0.0: before it. A v1alpha1 config string that does " +
		"not parse becomes an empty config without a word. Components that no pipeline uses are not looked at.",
	Upstream: upstream,
	Link:     source + "internal/otelconfig/config.go",
	WayOut:   "Correct the config. Write endpoints as HOST:PORT, with the port as digits.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{kindCollector},
	Run:      checkCollectorComponents,
}

func checkCollectorComponents(pass *rule.Pass) {
	config, err := collectorConfig(pass.Object)
	if err != nil {
		pass.Report(config, rule.Error("the config does not parse (%v), so the operator stores an empty one in its place", err).
			WayOut("Correct the YAML inside the string."))
		return
	}
	for _, receiver := range usedComponents(config, "receivers") {
		checkReceiver(pass, receiver)
	}
	for _, endpoint := range listenerEndpoints(config) {
		switch text, isText := endpoint.Value.(string); {
		case !isText:
			pass.Report(endpoint, refused("the endpoint is not a string"))
		case text != "" && !strings.Contains(text, ":"):
			pass.Report(endpoint, rule.Warning("the endpoint has no colon, so the webhook takes it for a port and stores 0.0.0.0:%s", text))
		case endpointPort(text) > 65535:
			pass.Report(endpoint, refused("the port %d is above 65535", endpointPort(text)))
		}
	}
}

func checkReceiver(pass *rule.Pass, receiver manifest.Field) {
	kind := componentType(receiver)
	valid := receiverProtocols(receiver)
	for _, protocol := range receiver.Get("protocols").Entries() {
		if valid != nil && !slices.Contains(valid, protocol.Key()) {
			hint := suggest.Hint(protocol.Key(), valid)
			pass.Report(protocol, rule.Error("the %s receiver has only the protocols %s"+webhookRefuses+"%s", kind, rule.InWords(valid), hint))
		}
	}
	if slices.Contains([]string{"tcplog", "udplog", "tcp_log", "udp_log"}, kind) && receiver.IsSet() {
		address := receiver.Get("endpoint")
		if address.Text() == "" {
			address = receiver.Get("listen_address")
		}
		if endpointPort(address.Text()) == 0 {
			pass.Report(address, refused("the %s receiver has no port in %s", kind, address.Key()))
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
	Reason: "The webhook reads the block into a fixed type. If one value does not fit, such as a port given as ${env:PORT} or a list " +
		"under resource, it replaces the entire block with its default, log settings included, and reports nothing.",
	Upstream: upstream,
	Link:     source + "internal/otelconfig/config.go",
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
	expectType[string](pass, "a string", telemetry.Select("metrics.level", "metrics.address", pull+".host"))
	expectType[string](pass, "a string", telemetry.Get("resource").Entries())
}

func expectType[T any](pass *rule.Pass, description string, fields []manifest.Field) {
	for _, f := range fields {
		if _, fits := f.Value.(T); !fits && f.IsSet() {
			pass.Report(f, rule.Warning("the operator expects %s here, and replaces the whole of service.telemetry with its default", description))
		}
	}
}

var collectorSections = []string{"receivers", "processors", "exporters", "connectors", "extensions"}

// collectorConfig returns spec.config. For v1alpha1 it is parsed from the string, and must not be edited.
func collectorConfig(collector *manifest.Object) (manifest.Field, error) {
	config := collector.Get("spec", "config")
	text, isText := config.Value.(string)
	if !checks.IsV1alpha1(collector) || !isText {
		return config, nil
	}
	parsed, err := manifest.ReadMap(manifest.Source{Data: []byte(text)})
	if err != nil {
		return manifest.Field{Path: config.Path}, err
	}
	config.Value = parsed.Value()
	for _, section := range config.Select(append(slices.Clip(collectorSections), "service", "service.pipelines")...) {
		if section.Map() == nil {
			return manifest.Field{Path: config.Path}, errors.New(section.Key() + " is not a map")
		}
	}
	return config, nil
}

// usedComponents returns the components of a section that a pipeline or service.extensions names.
func usedComponents(config manifest.Field, section string) []manifest.Field {
	used := sets.New[string]()
	for _, pipeline := range config.Get("service", "pipelines").Entries() {
		if section == "connectors" {
			used.Insert(pipeline.Get("receivers").Texts()...).Insert(pipeline.Get("exporters").Texts()...)
		} else {
			used.Insert(pipeline.Get(section).Texts()...)
		}
	}
	if section == "extensions" {
		used = sets.New(config.Get("service", section).Texts()...)
	}
	return slices.DeleteFunc(config.Get(section).Entries(), func(component manifest.Field) bool { return !used.Has(component.Key()) })
}

func componentType(component manifest.Field) string {
	name, _, _ := strings.Cut(component.Key(), "/")
	return name
}

// receiverProtocols returns the protocols that the operator knows for a receiver that has several, or nil.
func receiverProtocols(receiver manifest.Field) []string {
	switch componentType(receiver) {
	case "otlp", "skywalking", "loki":
		return []string{"grpc", "http"}
	case "jaeger":
		return []string{"grpc", "thrift_binary", "thrift_compact", "thrift_http"}
	}
	return nil
}

// listenerEndpoints returns the stated endpoints whose host the webhook fills in.
func listenerEndpoints(config manifest.Field) []manifest.Field {
	singlePortReceivers := []string{
		"awsxray", "carbon", "collectd", "fluent_forward", "fluentforward", "influxdb",
		"sapm", "signalfx", "splunk_hec", "statsd", "wavefront", "zipkin",
	}
	var endpoints []manifest.Field
	for _, receiver := range usedComponents(config, "receivers") {
		for _, protocol := range receiverProtocols(receiver) {
			endpoints = append(endpoints, receiver.Get("protocols", protocol).Select("endpoint")...)
		}
		if slices.Contains(singlePortReceivers, componentType(receiver)) {
			endpoints = append(endpoints, receiver.Select("endpoint")...)
		}
	}
	for _, exporter := range usedComponents(config, "exporters") {
		if componentType(exporter) == "prometheus" {
			endpoints = append(endpoints, exporter.Select("endpoint")...)
		}
	}
	for _, extension := range usedComponents(config, "extensions") {
		switch componentType(extension) {
		case "jaeger_query":
			endpoints = append(endpoints, extension.Select("http.endpoint", "grpc.endpoint")...)
		case "health_check":
			// Unlike the others, it is rewritten only when it splits into a host and a port.
			if endpoint := extension.Get("endpoint"); strings.Count(endpoint.Text(), ":") == 1 && endpoint.Text() != ":" {
				endpoints = append(endpoints, endpoint)
			}
		}
	}
	return endpoints
}
