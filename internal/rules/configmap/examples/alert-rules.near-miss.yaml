apiVersion: v1
kind: ConfigMap
metadata: {name: alerts}
data:
  web.rules: |
    groups:
    - name: web
      rules:
      - {alert: WebDown, expr: up == 0, for: 5m}
