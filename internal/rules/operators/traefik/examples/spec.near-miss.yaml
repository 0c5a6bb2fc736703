apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata: {name: web}
spec:
  routes:
  - match: Host(`shop.example`)
    services: [{name: web, port: 80}]
