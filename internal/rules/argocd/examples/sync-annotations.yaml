apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  namespace: shop
  annotations:
    argocd.argoproj.io/hook: Presync
data: {LEVEL: info}
# want: warning metadata.annotations[argocd.argoproj.io/hook]
