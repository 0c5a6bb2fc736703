apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: fast
provisioner: disk.example.com
parameters: {type: nvme}
# want: error parameters.type
