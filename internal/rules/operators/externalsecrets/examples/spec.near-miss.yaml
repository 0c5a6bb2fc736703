apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: db
  namespace: shop
spec:
  secretStoreRef: {name: vault}
  data:
  - {secretKey: password, remoteRef: {key: shop/db}}
  target:
    creationPolicy: Owner
    deletionPolicy: Delete
