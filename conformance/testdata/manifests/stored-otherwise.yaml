# Objects that the server admits and stores in another form.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: idle-role
rules: []
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: lanterns.demo.example
spec:
  preserveUnknownFields: false
  group: demo.example
  scope: Namespaced
  names: {kind: Lantern, listKind: LanternList, plural: lanterns, singular: lantern}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          colour:
            type: string
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: gentle
  namespace: demo
value: 20
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mill
  namespace: demo
spec:
  selector:
    matchLabels:
      app: mill
  template:
    metadata:
      labels:
        app: mill
    spec:
      containers:
      - name: main
        image: registry.example/mill:1.0
        resources:
          requests:
            cpu: 0.25
            memory: 1.5Gi
          limits:
            cpu: 2000m
            memory: 4096Mi
            ephemeral-storage: 3000M
---
apiVersion: v1
kind: Secret
metadata:
  name: notes
  namespace: demo
stringData:
  greeting: hello
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: meadow
  namespace: demo
spec:
  selector:
    matchLabels:
      app: meadow
  endpoints:
  - port: stats
    relabelings:
    - targetLabel: tier
      replacement: blue
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ledger
  namespace: demo
spec:
  serviceName: ledger
  selector:
    matchLabels:
      app: ledger
  template:
    metadata:
      labels:
        app: ledger
    spec:
      containers:
      - name: main
        image: registry.example/ledger:1.0
  volumeClaimTemplates:
  - metadata:
      name: pages
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests:
          storage: 3Gi
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: stamper
webhooks:
- name: stamper.demo.example
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: stamper, namespace: demo}
  rules:
  - apiGroups: [demo.example]
    apiVersions: [v1]
    operations: [CREATE]
    resources: [lanterns]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: restore}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  dataSource: {kind: Backup, name: nightly}
