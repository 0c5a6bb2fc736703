# scene: deployed
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop
  annotations:
    role: ""
