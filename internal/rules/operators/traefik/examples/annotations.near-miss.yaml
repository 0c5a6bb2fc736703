apiVersion: traefik.io/v1alpha1
kind: Middleware
metadata: {name: trim, namespace: shop}
spec: {stripPrefix: {prefixes: [/api]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  namespace: shop
  annotations:
    traefik.ingress.kubernetes.io/router.middlewares: shop-trim@kubernetescrd
spec:
  rules:
  - http:
      paths:
      - path: /
        pathType: Prefix
        backend: {service: {name: web, port: {number: 80}}}
