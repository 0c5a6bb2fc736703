apiVersion: operator.victoriametrics.com/v1beta1
kind: VMServiceScrape
metadata:
  name: web
spec:
  selector:
    matchLabels:
      app: web
  endpoints:
  - port: metrics
    relabelConfigs:
    - targetLabel: tier
      replacement: front
