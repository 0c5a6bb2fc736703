apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata: {name: nightly}
spec:
  schedule: 0 15 4 * * *
  method: volumeSnapshot
  cluster: {name: orders}
