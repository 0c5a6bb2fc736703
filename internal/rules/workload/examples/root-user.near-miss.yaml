apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  securityContext: {runAsNonRoot: true}
  containers:
  - name: web
    image: example/web:1
    securityContext: {runAsUser: 0, runAsNonRoot: false}
