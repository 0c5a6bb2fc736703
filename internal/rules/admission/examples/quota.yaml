apiVersion: v1
kind: ResourceQuota
metadata:
  name: budget
spec:
  hard: {limits.memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ledger
spec:
  replicas: 3
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels: {app: ledger}
    spec:
      containers:
      - name: main
        image: registry.example/ledger:1.0
        resources:
          limits: {memory: 1Gi}
# want: warning spec.replicas
