apiVersion: v1
kind: Secret
metadata:
  name: edge-credentials
  namespace: shop
data:
  password: ZXhhbXBsZQ==
---
apiVersion: monitoring.grafana.com/v1alpha1
kind: GrafanaAgent
metadata:
  name: edge
  namespace: shop
spec:
  metrics:
    instanceSelector: {}
