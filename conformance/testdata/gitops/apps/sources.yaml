apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: plan-chart}
spec:
  project: default
  destination: {name: in-cluster, namespace: plan-chart}
  source:
    repoURL: REPOSITORY
    path: mirror
    helm:
      releaseName: glass
      valueFiles: [/values/*.yaml, missing.yaml]
      ignoreMissingValueFiles: true
      valuesObject: {colour: green, frame: null}
      parameters:
        - {name: list, value: "a,b"}
        - {name: width, value: "007", forceString: true}
        - {name: owner, value: $ARGOCD_APP_NAME}
      fileParameters: [{name: note, path: /values/note.txt}]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: plan-ref}
spec:
  project: default
  destination: {name: in-cluster, namespace: plan-ref}
  sources:
    - repoURL: REPOSITORY
      path: mirror
      helm: {valueFiles: [$settings/values/2-wide.yaml], namespace: elsewhere}
    - {repoURL: REPOSITORY, ref: settings}
    - {repoURL: REPOSITORY, path: shelves/oak}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: plan-kustomize}
spec:
  project: default
  destination: {name: in-cluster, namespace: plan-kustomize}
  source:
    repoURL: REPOSITORY
    path: lamp
    kustomize:
      nameSuffix: -lit
      images: [bulb=example.com/led:2]
      replicas: [{name: lamp, count: 3}]
      commonLabels: {room: $ARGOCD_APP_NAMESPACE}
      labelWithoutSelector: true
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: plan-jsonnet}
spec:
  project: default
  destination: {name: in-cluster, namespace: plan-jsonnet}
  source:
    repoURL: REPOSITORY
    path: clock
    directory:
      jsonnet:
        extVars: [{name: zone, value: north}]
        tlas: [{name: hands, value: "1 + 2", code: true}]
