apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: web}
spec:
  secretStoreRef: {name: vault}
  dataFrom: [{extract: {key: shop/web}}]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: web}
spec:
  secretName: web
  dnsNames: [shop.example.com]
  issuerRef: {name: acme}
# want: warning spec.secretName
