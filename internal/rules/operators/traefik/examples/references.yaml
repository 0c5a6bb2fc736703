apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata: {name: web}
spec:
  routes:
  - match: Host(`shop.example`)
    services: [{name: web, port: 8080}]
# want: warning spec.routes[0].services[0].port
