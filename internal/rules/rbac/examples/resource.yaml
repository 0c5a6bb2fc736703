apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules:
- {apiGroups: [apps/v1], resources: [deployments], verbs: [get]}
- {apiGroups: [""], resources: [configmap, jobs], verbs: [get]}
# want: warning rules[0].apiGroups[0]
# want: warning rules[1].resources[0]
# want: warning rules[1].apiGroups
