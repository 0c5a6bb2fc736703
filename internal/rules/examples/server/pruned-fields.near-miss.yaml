apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: restore
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
  dataSource:
    kind: PersistentVolumeClaim
    name: nightly
