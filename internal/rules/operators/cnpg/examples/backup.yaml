apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata: {name: nightly}
spec:
  schedule: 15 4 * * *
  method: volumeSnapshot
  cluster: {name: orders}
# want: warning spec.schedule
