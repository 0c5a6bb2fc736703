apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: support
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: support}
# want: error roleRef.name
