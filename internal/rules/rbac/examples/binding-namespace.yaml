apiVersion: v1
kind: ServiceAccount
metadata: {name: exporter, namespace: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: exporter}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
- {kind: ServiceAccount, name: exporter, namespace: default}
# want: warning subjects[0].name
