apiVersion: v1
kind: Pod
metadata:
  name: worker
spec:
  tolerations:
  - {key: spot, operator: Exists, value: ""}
  containers:
  - name: main
    image: registry.example/worker:1.0
# want: info spec.tolerations[0].value
