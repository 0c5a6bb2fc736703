apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  namespace: shop
data: {log-level: info}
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
        env:
        - name: LEVEL
          valueFrom: {configMapKeyRef: {name: web, key: log-level}}
