# settings: kubeVersion=1.34
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  hostnameOverride: shop
  containers:
  - {name: web, image: "web:1"}
# want: warning spec.hostnameOverride
