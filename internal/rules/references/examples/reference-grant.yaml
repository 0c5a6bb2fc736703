apiVersion: gateway.networking.k8s.io/v1beta1
kind: ReferenceGrant
metadata:
  name: routes
  namespace: search
spec:
  from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: docs}]
  to: [{group: "", kind: Service}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: web
  namespace: shop
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: index, namespace: search, port: 80}]
# want: warning spec.rules[0].backendRefs[0].name
