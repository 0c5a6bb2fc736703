# Puts preadmit in front of helm and kustomize in Argo CD's repo-server. See docs/argocd.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - config.yaml
patches:
  - path: repo-server.yaml
