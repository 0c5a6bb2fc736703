apiVersion: v1
kind: Secret
metadata:
  name: push
  namespace: shop
data:
  password: ZXhhbXBsZQ==
---
apiVersion: monitoring.grafana.com/v1alpha1
kind: MetricsInstance
metadata:
  name: main
  namespace: shop
spec:
  remoteWrite:
  - url: https://metrics.example.com/push
    basicAuth:
      password: {name: push, key: password}
