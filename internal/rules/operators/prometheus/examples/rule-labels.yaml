apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: web
  namespace: shop
spec:
  groups:
  - name: web
    rules:
    - alert: Watchdog
      expr: 1
      labels:
        priority: 1
# want: warning spec.groups[0].rules[0].labels.priority
