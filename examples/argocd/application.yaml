apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: storefront
  namespace: argocd
spec:
  project: default
  source:
    # A repository that holds a copy of this one.
    repoURL: https://git.example.com/platform/preadmit.git
    targetRevision: HEAD
    path: examples/argocd/charts/storefront
    plugin:
      name: preadmit
      parameters:
        - name: valueFiles
          array: [values-prod.yaml]
        - name: parameters
          map:
            metrics.interval: 10s
  destination:
    server: https://kubernetes.default.svc
    namespace: storefront
  syncPolicy:
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
