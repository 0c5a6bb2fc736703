# Objects with defaults that follow from other fields, and go stale once they are saved.
apiVersion: v1
kind: LimitRange
metadata:
  name: ceiling
spec:
  limits:
  - type: Container
    max:
      memory: 2Gi
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: visitors}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: User, name: guest}, {kind: ServiceAccount, name: guide, namespace: demo}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: gate}
spec:
  podSelector: {}
  policyTypes: []
  ingress: [{ports: [{port: 80}]}]
---
apiVersion: v1
kind: Service
metadata: {name: hatch}
spec:
  ports: [{port: 80, targetPort: 0}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pinned}
spec:
  selector: {matchLabels: {app: pinned}}
  template:
    metadata: {labels: {app: pinned}}
    spec:
      containers: [{name: main, image: registry.example/pinned:1, imagePullPolicy: ""}]
