# scene: definitions
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd}
data: {kustomize.path.v5.4.3: /custom-tools/kustomize}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/shop.git", path: deploy, kustomize: {version: v5.4.3}}
  destination: {name: in-cluster, namespace: shop}
