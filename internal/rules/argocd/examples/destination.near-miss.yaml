# scene: definitions
apiVersion: v1
kind: Secret
metadata:
  name: europe
  labels: {argocd.argoproj.io/secret-type: cluster}
stringData: {name: europe, server: "https://europe.example.com"}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/shop.git", path: deploy}
  destination: {name: europe, namespace: shop}
