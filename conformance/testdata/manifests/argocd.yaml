# Fields that a controller takes over, and an object that is too large for client-side apply.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shop
aggregationRule:
  clusterRoleSelectors:
  - matchLabels: {example.com/aggregate-to-shop: "true"}
rules: []
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: shop
  annotations:
    cert-manager.io/inject-ca-from: shop/webhook
webhooks:
- name: orders.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    caBundle: Cg==
    service: {name: webhook, namespace: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: example.com/web:1.0
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
  namespace: shop
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 10
---
apiVersion: demo.example/v1
kind: Bowl
metadata: {name: engraved}
spec:
  width: 30
  # The aliases stand in for 300 KiB of content.
  sketch:
    line: &line "a line of a hundred letters that runs around the rim, and that only its length makes worth the space"
    band: &band [*line, *line, *line, *line, *line, *line, *line, *line, *line, *line, *line, *line, *line, *line, *line]
    side: &side [*band, *band, *band, *band, *band, *band, *band, *band, *band, *band, *band, *band, *band, *band]
    sides: [*side, *side, *side, *side, *side, *side, *side, *side, *side, *side, *side, *side, *side]
