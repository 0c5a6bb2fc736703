apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  namespace: shop
data: {LEVEL: info}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  namespace: shop
  annotations:
    helm.sh/hook: pre-upgrade
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: migrate
        image: example.com/web:1.0
        envFrom:
        - configMapRef: {name: web}
# want: warning spec.template.spec.containers[0].envFrom[0].configMapRef.name
