apiVersion: v1
kind: Service
metadata:
  name: shop
  labels:
    app: shop
spec:
  selector:
    app: shop
  ports:
  - name: metrics
    port: 9100
    targetPort: "9100"
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: shop
spec:
  selector:
    matchLabels:
      app: shop
  endpoints:
  - port: metrics
    relabelings:
    # Dashboards group by tier.
    - targetLabel: tier
      replacement: front
