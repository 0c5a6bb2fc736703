apiVersion: monitoring.grafana.com/v1alpha1
kind: GrafanaAgent
metadata:
  name: edge
  namespace: shop
spec:
  metrics:
    instanceSelector: {}
---
apiVersion: monitoring.grafana.com/v1alpha1
kind: MetricsInstance
metadata:
  name: main
  namespace: shop
spec:
  serviceMonitorSelector: {}
# want: warning spec.remoteWrite
