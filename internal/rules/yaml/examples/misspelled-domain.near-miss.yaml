apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  nodeSelector: {kubernetes.io/arch: arm64}
  containers: [{name: web, image: "example/web:1"}]
