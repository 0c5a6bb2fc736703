apiVersion: apps/v1
kind: Deployment
metadata:
  name: ledger
spec:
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
          limits: {memory: 1.2Gi}
# want: warning spec.template.spec.containers[0].resources.limits.memory
