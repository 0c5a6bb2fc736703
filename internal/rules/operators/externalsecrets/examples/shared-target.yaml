apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: db
  namespace: shop
spec:
  secretStoreRef: {name: vault}
  data:
  - {secretKey: password, remoteRef: {key: shop/db}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: mail
  namespace: shop
spec:
  secretStoreRef: {name: vault}
  data:
  - {secretKey: password, remoteRef: {key: shop/mail}}
  target:
    name: db
# want: warning spec.target.name
