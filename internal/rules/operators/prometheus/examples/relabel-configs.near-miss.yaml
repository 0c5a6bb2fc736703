apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: web
  namespace: shop
spec:
  selector: {matchLabels: {app: web}}
  endpoints:
  - port: metrics
    metricRelabelings:
    - action: keep
      sourceLabels: [__name__]
      regex: http_.*
