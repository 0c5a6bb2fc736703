apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata:
  name: public
spec:
  ca: {secretName: root}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: web
  namespace: shop
spec:
  secretName: web-tls
  dnsNames: [shop.example.com]
  issuerRef: {name: public, kind: ClusterIssuer}
