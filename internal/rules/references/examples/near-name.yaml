apiVersion: v1
kind: ConfigMap
metadata:
  name: web-settings
  namespace: shop
data: {LEVEL: info}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: example.com/web:1.0
        envFrom:
        - configMapRef: {name: web-setings}
# want: warning spec.template.spec.containers[0].envFrom[0].configMapRef.name
