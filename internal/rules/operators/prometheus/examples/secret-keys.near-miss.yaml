apiVersion: v1
kind: Secret
metadata:
  name: scrape
  namespace: shop
data:
  token: ZXhhbXBsZQ==
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: web
  namespace: shop
spec:
  selector: {matchLabels: {app: web}}
  endpoints:
  - port: metrics
    authorization:
      credentials: {name: scrape, key: token}
