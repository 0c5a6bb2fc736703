apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: teams
spec:
  sourceRepos: [https://git.example.com/shop.git]
  destinations:
    - {name: in-cluster, namespace: "!kube-*"}
