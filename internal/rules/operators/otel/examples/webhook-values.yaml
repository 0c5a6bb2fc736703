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
          grpc: {endpoint: ":4317"}
    exporters:
      debug: {}
    service:
      pipelines:
        traces: {receivers: [otlp], exporters: [debug]}
# want: info spec.config.receivers.otlp.protocols.grpc.endpoint
