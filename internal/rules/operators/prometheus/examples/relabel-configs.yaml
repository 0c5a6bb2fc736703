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
    - action: drop
      sourceLabels: [__name__]
      regex: (?!http_).*
# want: error spec.endpoints[0].metricRelabelings[0].regex
