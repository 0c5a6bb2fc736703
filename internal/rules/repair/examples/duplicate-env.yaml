# settings: apply=server
apiVersion: v1
kind: Pod
metadata:
  name: worker
spec:
  containers:
  - name: main
    image: registry.example/worker:1.0
    env:
    - name: LEVEL
      value: info
    - name: LEVEL
      value: debug
# want: warning spec.containers[0].env[0]
