apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: web
  namespace: shop
spec:
  selector: {matchLabels: {app: web}}
  endpoints:
  - port: metrics
    interval: 30s
    scrapeTimeout: 1m
# want: error spec.endpoints[0].scrapeTimeout
