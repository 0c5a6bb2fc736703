apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: team
spec:
  validationActions: [Audit]
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}
  validations:
  - expression: object.metadata.?labels.team.hasValue()
    message: name the team in a label
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  labels: {app: ledger}
# want: warning metadata.labels
