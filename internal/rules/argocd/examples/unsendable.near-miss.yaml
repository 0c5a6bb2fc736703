# scene: deployed
apiVersion: v1
kind: ConfigMap
metadata: {generateName: report-, annotations: {argocd.argoproj.io/hook: PreSync}}
