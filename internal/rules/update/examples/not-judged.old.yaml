apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  ports:
  - port: ${PORT}
---
apiVersion: v1
kind: Service
metadata:
  name: api
spec:
  ports:
  - port: 80
