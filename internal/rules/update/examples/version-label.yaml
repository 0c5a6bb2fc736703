apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  volumeClaimTemplates:
  - metadata:
      name: data
      labels:
        helm.sh/chart: db-1.4.0
# want: warning spec.volumeClaimTemplates[0].metadata.labels[helm.sh/chart]
