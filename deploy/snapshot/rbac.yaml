# What preadmit snapshot reads. Bind it to the account that takes the snapshot.
# If policies take parameters, also allow listing their kinds, best with a Role where the parameters are.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: preadmit-snapshot
rules:
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [list]
- apiGroups: [""]
  resources: [namespaces, limitranges, resourcequotas]
  verbs: [list]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [list]
- apiGroups: [node.k8s.io]
  resources: [runtimeclasses]
  verbs: [list]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [list]
- apiGroups: [networking.k8s.io]
  resources: [ingressclasses]
  verbs: [list]
- apiGroups: [admissionregistration.k8s.io]
  resources:
  - mutatingadmissionpolicies
  - mutatingadmissionpolicybindings
  - mutatingwebhookconfigurations
  - validatingadmissionpolicies
  - validatingadmissionpolicybindings
  - validatingwebhookconfigurations
  verbs: [list]
- apiGroups: [kyverno.io]
  resources: [clusterpolicies, policies, policyexceptions]
  verbs: [list]
- apiGroups: [policies.kyverno.io]
  resources:
  - imagevalidatingpolicies
  - mutatingpolicies
  - namespacedimagevalidatingpolicies
  - namespacedmutatingpolicies
  - namespacedvalidatingpolicies
  - policyexceptions
  - validatingpolicies
  verbs: [list]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [kyverno]
  verbs: [list]
