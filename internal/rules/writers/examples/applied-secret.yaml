apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: web}
spec:
  secretStoreRef: {name: vault}
  dataFrom: [{extract: {key: shop/web}}]
---
apiVersion: v1
kind: Secret
metadata: {name: web}
stringData: {password: example}
# want: warning metadata.name
