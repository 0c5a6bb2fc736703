apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  hostPID: false
  containers:
  - {name: web, image: "web:1"}
# want: warning spec.hostPID
