# One app for each chart. storefront's ServiceMonitor has a relabeling without an action, which the
# API server fills in. preadmit writes it first, so the app is in sync without ignoreDifferences.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: charts
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - git:
        # A repository that holds a copy of this one.
        repoURL: https://git.example.com/platform/preadmit.git
        revision: HEAD
        directories:
          - path: examples/argocd/charts/*
  template:
    metadata:
      name: "{{ .path.basename }}"
    spec:
      project: default
      source:
        repoURL: https://git.example.com/platform/preadmit.git
        targetRevision: HEAD
        path: "{{ .path.path }}"
        plugin:
          name: preadmit
          parameters:
            - name: valueFiles
              array: [values-prod.yaml]
      destination:
        server: https://kubernetes.default.svc
        namespace: "{{ .path.basename }}"
      syncPolicy:
        automated: {}
        syncOptions: [CreateNamespace=true, ServerSideApply=true]
