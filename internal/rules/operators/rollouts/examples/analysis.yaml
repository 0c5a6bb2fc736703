apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: errors}
spec:
  metrics:
  - {name: errors, interval: 1m, provider: {web: {url: "http://checks.example"}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  strategy:
    canary:
      steps:
      - analysis: {templates: [{templateName: errors}]}
# want: warning spec.strategy.canary.steps[0].analysis.templates
