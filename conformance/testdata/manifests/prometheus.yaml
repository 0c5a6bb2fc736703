# A monitor that is moved to its Service, one that cannot be, and a rule with a bare number.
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
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: web
  namespace: shop
spec:
  groups:
  - name: web
    rules:
    - alert: Watchdog
      expr: 1
      labels:
        priority: 1
---
apiVersion: v1
kind: Service
metadata: {name: till, namespace: east, labels: {app: till}}
spec: {ports: [{name: metrics, port: 9090}]}
---
apiVersion: v1
kind: Service
metadata: {name: till, namespace: west, labels: {app: till}}
spec: {ports: [{name: metrics, port: 9090}]}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: till, namespace: monitoring}
spec:
  selector: {matchLabels: {app: till}}
  endpoints: [{port: metrics, honorLabels: false, relabelings: [{sourceLabels: [__meta_kubernetes_namespace], targetLabel: region}]}]
