apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  endpoints:
  - port: metrics
    noProxy: .internal
    proxyUrl: http://proxy.example:3128
