apiVersion: monitoring.grafana.com/v1alpha1
kind: GrafanaAgent
metadata:
  name: edge
  namespace: shop
spec:
  metrics:
    replicas: -1
    instanceSelector: {}
# want: warning spec.metrics.replicas
