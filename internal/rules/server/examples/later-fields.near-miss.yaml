# settings: kubeVersion=1.37
apiVersion: v1
kind: Pod
metadata:
  name: worker
spec:
  containers:
  - name: main
    image: registry.example/worker:1.0
  volumes:
  - name: scratch
    emptyDir:
      mode: 448
