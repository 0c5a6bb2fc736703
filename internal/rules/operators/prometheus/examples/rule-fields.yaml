apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: web
  namespace: shop
spec:
  groups:
  - name: web
    rules:
    - record: job:up:sum
      expr: sum by (job) (up)
      for: 5m
# want: warning spec.groups[0].rules[0].for
