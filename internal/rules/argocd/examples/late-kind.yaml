# scene: deployed
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: needsowner}
spec: {crd: {spec: {names: {kind: NeedsOwner}}}}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: NeedsOwner
metadata:
  name: everywhere
  annotations:
    argocd.argoproj.io/sync-wave: "1"
# want: warning kind
