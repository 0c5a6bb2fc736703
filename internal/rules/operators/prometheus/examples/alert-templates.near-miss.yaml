apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: web
  namespace: shop
spec:
  groups:
  - name: web
    rules:
    - alert: WebDown
      expr: up == 0
      annotations:
        summary: '{{ or $labels.pod "web" }} is down'
