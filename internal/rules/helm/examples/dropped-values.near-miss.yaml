apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: shop}
  source:
    repoURL: https://git.example.com/ops.git
    path: web
    helm:
      valuesObject: {replicaCount: 3, image: {tag: "1.4"}}
