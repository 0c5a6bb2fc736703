apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: apps
spec:
  goTemplate: true
  generators:
    - git:
        repoURL: https://git.example.com/shop.git
        revision: HEAD
        directories:
          - path: apps/*/ENVIRONMENT
  template:
    metadata:
      name: "{{index .path.segments 1}}"
    spec:
      project: teams
      source:
        repoURL: https://git.example.com/shop.git
        path: "{{.path.path}}"
      destination: {name: in-cluster, namespace: "{{index .path.segments 1}}"}
      syncPolicy:
        automated: {prune: true}
