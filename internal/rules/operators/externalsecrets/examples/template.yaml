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
    template:
      data:
        url: postgres://shop:{{ .passwd }}@db/shop
# want: warning spec.target.template.data.url
