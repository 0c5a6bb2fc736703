apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata:
  name: main
  namespace: shop
spec:
  serviceMonitorSelector:
    matchLabels: {release: monitoring}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: web
  namespace: shop
  labels: {release: shop}
spec:
  selector: {matchLabels: {app: web}}
  endpoints:
  - port: metrics
# want: warning metadata.labels
