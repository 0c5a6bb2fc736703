# Applied by hand, once, in the prod cluster.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: root
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/shop.git
    path: argocd
    kustomize:
      patches:
        - target: {kind: ApplicationSet}
          patch: |
            - {op: replace, path: /spec/generators/0/git/directories/0/path, value: apps/*/prod}
  destination: {name: in-cluster, namespace: argocd}
