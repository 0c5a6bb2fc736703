apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: orders}
spec:
  instances: 1
  storage: {size: 5Gi}
  backup: {volumeSnapshot: {online: true}}
---
apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata: {name: nightly}
spec:
  schedule: 0 15 4 * * *
  method: volumeSnapshot
  cluster: {name: orders}
