apiVersion: example.com/v1
kind: Widget
metadata:
  name: web
  annotation: {argocd.argoproj.io/sync-wave: "1"}
# want: warning metadata.annotation
