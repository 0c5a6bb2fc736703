apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: web
  namespace: shop
spec:
  secretName: web-tls
  dnsNames: [shop.example.com]
  issuerRef: {name: public}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: admin
  namespace: shop
spec:
  secretName: admin-tls
  dnsNames: [admin.example.com]
  issuerRef: {name: public}
