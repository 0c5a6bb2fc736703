apiVersion: v1
kind: Pod
metadata:
  name: worker
spec:
  hostPID: false
  containers:
  - name: main
    image: registry.example/worker:1.0
