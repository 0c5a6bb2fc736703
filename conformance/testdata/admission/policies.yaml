# Each policy is bound to the namespaces with one value of the label "guard".
{apiVersion: v1, kind: Namespace, metadata: {name: listed, labels: {guard: registries}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: unlisted, labels: {guard: registries}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: mounted, labels: {guard: mounted}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: injected, labels: {guard: injected}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: frozen, labels: {guard: frozen}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: registries, namespace: listed}, data: {prefix: registry.example/}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: registries}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  variables: [{name: images, expression: "object.spec.containers.map(c, c.image)"}]
  validations: [{expression: "variables.images.all(i, i.startsWith(params.data.prefix))"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: registries}
spec:
  policyName: registries
  validationActions: [Deny]
  paramRef: {name: registries, parameterNotFoundAction: Deny}
  matchResources: {namespaceSelector: {matchLabels: {guard: registries}}}
---
# It reads only what the default plugins add to a Pod.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: mounted}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations:
  - expression: object.spec.volumes.exists(v, has(v.projected)) && object.spec.serviceAccountName == 'default'
  - expression: size(object.spec.tolerations) == 2 && object.spec.priority == 0
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: mounted}
spec:
  policyName: mounted
  validationActions: [Deny]
  matchResources: {namespaceSelector: {matchLabels: {guard: mounted}}}
---
# The added container gets the LimitRange's default, and then counts against the quota.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: proxy}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  mutations:
  - patchType: ApplyConfiguration
    applyConfiguration: {expression: "Object{spec: Object.spec{containers: [Object.spec.containers{name: 'proxy', image: 'registry.example/proxy:1'}]}}"}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: proxy}
spec:
  policyName: proxy
  matchResources: {namespaceSelector: {matchLabels: {guard: injected}}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: defaults, namespace: injected}, spec: {limits: [{type: Container, default: {memory: 400Mi}}]}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: budget, namespace: injected}, spec: {hard: {limits.memory: 1Gi}}}
---
# It matches another version than the objects have, and looks at the old object.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: frozen}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [autoscaling], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [horizontalpodautoscalers]}]
  validations:
  - expression: object.spec.targetCPUUtilizationPercentage <= 80
  - expression: oldObject == null || object.spec.maxReplicas >= oldObject.spec.maxReplicas
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: frozen}
spec:
  policyName: frozen
  validationActions: [Deny]
  matchResources: {namespaceSelector: {matchLabels: {guard: frozen}}}
