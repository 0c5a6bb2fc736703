apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata:
  name: traces
  namespace: shop
spec:
  config:
    receivers:
      otlp:
        protocols:
          grpc: {}
    exporters:
      debug:
        verbosity:
    service:
      pipelines:
        traces: {receivers: [otlp], exporters: [debug]}
