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
        summary: '{{ $labels.pod | default "web" }} is down'
# want: warning spec.groups[0].rules[0].annotations.summary
