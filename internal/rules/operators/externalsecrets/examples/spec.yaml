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
    creationPolicy: Merge
    deletionPolicy: Delete
# want: error spec.target.deletionPolicy
