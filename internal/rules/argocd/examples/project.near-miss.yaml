# scene: definitions
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: shop, namespace: argocd}
spec:
  sourceRepos: ["https://git.example.com/*"]
  destinations: [{name: in-cluster, namespace: "shop*"}]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: shop
  source: {repoURL: "https://git.example.com/shop.git", path: deploy}
  destination: {name: in-cluster, namespace: shop}
