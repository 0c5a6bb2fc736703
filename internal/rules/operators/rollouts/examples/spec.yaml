apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  strategy:
    canary:
      steps:
      - setWeight: 20
        pause: {duration: 1h}
# want: error spec.strategy.canary.steps[0].pause
