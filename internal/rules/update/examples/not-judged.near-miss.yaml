apiVersion: v1
kind: Service
metadata:
  name: api
spec:
  ports:
  - port: 8080
