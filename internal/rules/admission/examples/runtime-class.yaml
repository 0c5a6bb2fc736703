apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: sandboxed
handler: runsc
scheduling:
  nodeSelector: {pool: sandbox}
---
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
      runtimeClassName: sandboxed
      nodeSelector: {pool: general}
      containers:
      - name: main
        image: registry.example/ledger:1.0
# want: warning spec.template.spec.nodeSelector.pool
