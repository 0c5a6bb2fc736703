apiVersion: example.com/v1
kind: Widget
metadata:
  name: web
  annotations: {argocd.argoproj.io/sync-wave: "1"}
