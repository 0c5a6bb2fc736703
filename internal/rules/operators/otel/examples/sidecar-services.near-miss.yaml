apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata:
  name: traces
  namespace: shop
spec:
  mode: deployment
  config:
    receivers: {zipkin: {}}
    exporters: {debug: {}}
    service:
      pipelines:
        traces: {receivers: [zipkin], exporters: [debug]}
---
apiVersion: v1
kind: Service
metadata:
  name: traces-collector
  namespace: shop
  labels:
    app.kubernetes.io/managed-by: opentelemetry-operator
    operator.opentelemetry.io/collector-service-type: base
spec:
  ports: [{name: zipkin, port: 9411}]
  selector:
    app.kubernetes.io/component: opentelemetry-collector
    app.kubernetes.io/instance: shop.traces
    app.kubernetes.io/managed-by: opentelemetry-operator
    app.kubernetes.io/part-of: opentelemetry
