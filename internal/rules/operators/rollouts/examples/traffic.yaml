apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web, track: stable}
  ports: [{port: 80}]
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "registry.example/web:1"}]}
  strategy:
    blueGreen: {activeService: web}
# want: warning spec.strategy.blueGreen.activeService
