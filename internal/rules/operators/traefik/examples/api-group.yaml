apiVersion: apps/v1
kind: DaemonSet
metadata: {name: traefik}
spec:
  selector: {matchLabels: {app: traefik}}
  template:
    metadata: {labels: {app: traefik}}
    spec: {containers: [{name: traefik, image: "traefik:v3.7.9"}]}
---
apiVersion: traefik.containo.us/v1alpha1
kind: Middleware
metadata: {name: trim}
spec: {stripPrefix: {prefixes: [/api]}}
# want: warning apiVersion
