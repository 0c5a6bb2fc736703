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
      debug: {}
    service:
      telemetry:
        metrics:
          readers:
          - pull:
              exporter:
                prometheus:
                  host: ${env:POD_IP}
                  port: ${env:METRICS_PORT}
      pipelines:
        traces: {receivers: [otlp], exporters: [debug]}
# want: warning spec.config.service.telemetry.metrics.readers[0].pull.exporter.prometheus.port
