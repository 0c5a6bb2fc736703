apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast-local}
provisioner: disks.example
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  storageClassName: fastlocal
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
# want: warning spec.storageClassName
