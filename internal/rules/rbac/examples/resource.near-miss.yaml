apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules:
- {apiGroups: ["", apps, batch], resources: [configmaps, deployments, jobs, pods/log], verbs: [get]}
- {apiGroups: [example.com], resources: [sheep], verbs: [get]}
