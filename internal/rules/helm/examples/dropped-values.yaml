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
      values: "replicaCount: 3"
      valuesObject: {image: {tag: "1.4"}}
# want: warning spec.source.helm.values
