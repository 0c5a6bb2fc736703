# settings: kubeVersion=1.37
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  hostnameOverride: shop
  containers:
  - {name: web, image: "web:1"}
