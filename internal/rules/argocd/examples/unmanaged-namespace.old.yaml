apiVersion: v1
kind: Secret
metadata: {name: edge, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}}
stringData: {name: edge, server: "https://edge.example.com", namespaces: shop}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/shop.git", path: deploy}
  destination: {name: edge, namespace: shop}
