apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector:
    app: web
# want: error spec.ports
