apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: web
  namespace: shop
spec:
  groups:
  - name: web
    rules:
    - alert: WebErrors
      expr: rate(web_errors_total) > 1
# want: warning spec.groups[0].rules[0].expr
