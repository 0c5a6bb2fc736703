# settings: apply=client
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
    service:
      pipelines:
        traces: {receivers: [otlp], exporters: [debug]}
# want: warning spec.config.exporters.debug
