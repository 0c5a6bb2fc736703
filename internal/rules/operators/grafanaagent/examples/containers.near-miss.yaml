apiVersion: monitoring.grafana.com/v1alpha1
kind: GrafanaAgent
metadata:
  name: edge
  namespace: shop
spec:
  containers:
  - name: grafana-agent
    env: [{name: GOGC, value: "50"}]
  metrics:
    instanceSelector: {}
