apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
  labels: {app: web}
spec:
  ports: [{name: metrics, port: 9090}]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: web
  namespace: monitoring
spec:
  selector: {matchLabels: {app: web}}
  endpoints: [{port: metrics}]
# want: warning metadata.namespace
# want: info metadata.annotations[preadmit.dev/moved-from]
# want: info spec.namespaceSelector.matchNames
