# An agent that leaves values to its operator.
apiVersion: monitoring.grafana.com/v1alpha1
kind: GrafanaAgent
metadata:
  name: edge
  namespace: shop
spec:
  metrics:
    instanceSelector: {}
