package otel

import (
	"errors"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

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
	used := map[string]bool{}
	lists := []manifest.Field{config.Get("service", section)}
	if section != "extensions" {
		lists = nil
		for _, pipeline := range config.Get("service", "pipelines").Entries() {
			lists = append(lists, pipeline.Get(section))
		}
	}
	for _, list := range lists {
		for _, id := range list.Texts() {
			used[id] = true
		}
	}
	return slices.DeleteFunc(config.Get(section).Entries(), func(component manifest.Field) bool { return !used[component.Key()] })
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
		switch endpoint := extension.Get("endpoint"); componentType(extension) {
		case "jaeger_query":
			endpoints = append(endpoints, extension.Select("http.endpoint", "grpc.endpoint")...)
		case "health_check":
			// Unlike the others, it is rewritten only when it splits into a host and a port.
			if strings.Count(endpoint.Text(), ":") == 1 && endpoint.Text() != ":" {
				endpoints = append(endpoints, endpoint)
			}
		}
	}
	return endpoints
}
