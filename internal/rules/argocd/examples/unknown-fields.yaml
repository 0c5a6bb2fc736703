# scene: definitions
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/shop.git", path: deploy, helm: {valuesFiles: [prod.yaml]}}
  destination: {name: in-cluster, namespace: shop}
  syncPolicy: {automated: {selfheal: true}}
# want: warning spec.source.helm.valuesFiles
# want: warning spec.syncPolicy.automated.selfheal
