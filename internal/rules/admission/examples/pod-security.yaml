# settings: podSecurity=baseline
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
      hostNetwork: true
      containers:
      - name: main
        image: registry.example/ledger:1.0
# want: error spec.template.spec.hostNetwork
