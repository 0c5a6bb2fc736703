# settings: kubeVersion=1.34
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
# want: error spec.volumes[0].emptyDir.mode
