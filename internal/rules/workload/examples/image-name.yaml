apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - {name: web, image: "example/web:7.302915e+06"}
# want: warning spec.containers[0].image
