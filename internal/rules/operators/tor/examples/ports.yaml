apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: web
  namespace: shop
spec:
  version: 3
  rules:
  - port: {name: http}
    backend:
      service:
        name: web
        port: {number: 8080}
# want: error spec.rules[0].port.number
