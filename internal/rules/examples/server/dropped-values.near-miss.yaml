apiVersion: v1
kind: Pod
metadata:
  name: worker
spec:
  automountServiceAccountToken: false
  containers:
  - name: main
    image: registry.example/worker:1.0
