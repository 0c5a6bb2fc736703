apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: web
  namespace: shop
spec:
  version: 3
  rules:
  - port: {name: http, number: 80}
    backend:
      service:
        name: web
        port: {number: 8080}
