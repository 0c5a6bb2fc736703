apiVersion: monitoring.grafana.com/v1alpha1
kind: GrafanaAgent
metadata:
  name: edge
  namespace: shop
spec:
  metrics:
    instanceSelector: {}
# want: info spec.metrics.replicas
# want: info spec.portName
# want: info spec.resources.requests
