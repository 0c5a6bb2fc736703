apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  namespace: shop
  annotations:
    cert-manager.io/cluster-issuer: public
spec:
  defaultBackend:
    service: {name: web, port: {number: 80}}
  tls:
  - {hosts: [shop.example.com], secretName: web-tls}
  - {hosts: [admin.example.com], secretName: web-tls}
# want: warning spec.tls[1].secretName
