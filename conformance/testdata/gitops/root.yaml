apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: plan-root, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: argocd}
  source: {repoURL: REPOSITORY, path: apps, directory: {recurse: true}}
