apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata:
  name: vault
spec:
  conditions:
  - namespaces: [billing, shop]
  provider:
    vault:
      server: https://vault.example.com
      auth:
        tokenSecretRef: {name: vault, key: token, namespace: vault}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: db
  namespace: shop
spec:
  secretStoreRef: {name: vault, kind: ClusterSecretStore}
  data:
  - {secretKey: password, remoteRef: {key: shop/db}}
