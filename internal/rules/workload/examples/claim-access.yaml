apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads}
spec:
  storageClassName: gp2
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 1Gi}}
# want: warning spec.accessModes
