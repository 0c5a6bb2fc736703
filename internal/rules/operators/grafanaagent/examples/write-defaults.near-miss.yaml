apiVersion: monitoring.grafana.com/v1alpha1
kind: GrafanaAgent
metadata:
  name: edge
  namespace: shop
spec:
  portName: metrics
  resources:
    requests: {cpu: 100m}
  metrics:
    replicas: 0
    instanceSelector: {}
