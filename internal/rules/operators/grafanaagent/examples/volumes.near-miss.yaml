apiVersion: monitoring.grafana.com/v1alpha1
kind: GrafanaAgent
metadata:
  name: edge
  namespace: shop
spec:
  secrets: [remote.auth, remote-tls]
  metrics:
    instanceSelector: {}
