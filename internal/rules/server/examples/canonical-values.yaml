apiVersion: v1
kind: Pod
metadata:
  name: worker
spec:
  containers:
  - name: main
    image: registry.example/worker:1.0
    resources:
      limits:
        cpu: 2000m
# want: info spec.containers[0].resources.limits.cpu
