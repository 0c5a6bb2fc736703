apiVersion: v1
kind: ConfigMap
metadata:
  name: build
  namespace: shop
data:
  skip: "!vendor"
