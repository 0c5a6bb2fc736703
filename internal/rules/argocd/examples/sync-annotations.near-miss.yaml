apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  namespace: shop
  annotations:
    argocd.argoproj.io/hook: PreSync
data: {LEVEL: info}
