apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  endpoints:
  - port: metrics
    noProxy: .internal
# want: error spec.endpoints[0].noProxy
