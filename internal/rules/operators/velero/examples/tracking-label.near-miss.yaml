# scene: deployed
apiVersion: velero.io/v1
kind: Schedule
metadata: {name: daily, namespace: velero}
spec:
  schedule: 0 3 * * *
  template:
    ttl: 720h
    metadata: {labels: {schedule: daily}}
