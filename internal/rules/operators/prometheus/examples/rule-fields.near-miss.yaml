apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: web
  namespace: shop
spec:
  groups:
  - name: web
    rules:
    - alert: WebUp
      expr: sum by (job) (up)
      for: 5m
