apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: web
spec:
  selector:
    matchLabels:
      app: web
  endpoints:
  - port: metrics
    relabelings:
    - targetLabel: tier
      replacement: front
# want: info spec.endpoints[0].relabelings[0].action
