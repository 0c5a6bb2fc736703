apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  nodeSelector: {kuberentes.io/arch: arm64}
  containers: [{name: web, image: "example/web:1"}]
# want: warning spec.nodeSelector[kuberentes.io/arch]
