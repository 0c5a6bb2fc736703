apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
  labels: {app: web}
spec:
  ports: [{name: http, port: 8080}]
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: web
  namespace: shop
spec:
  version: 3
  rules:
  - port: {number: 80}
    backend:
      service:
        name: web
        port: {number: 8080}
