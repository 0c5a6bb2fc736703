# scene: deployed
apiVersion: v1
kind: ConfigMap
metadata: {name: web, namespace: shop}
data: {MODE: live}
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec:
  containers:
  - name: web
    image: registry.example/web:1
    envFrom: [{configMapRef: {name: web-settings}}]
# want: warning spec.containers[0].envFrom[0].configMapRef.name
