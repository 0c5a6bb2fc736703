apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: platform
spec:
  project: default
  source:
    repoURL: https://git.example.com/shop.git
    path: platform
  destination: {name: in-cluster, namespace: platform}
