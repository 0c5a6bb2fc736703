apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: plan-narrow}
spec:
  sourceRepos: [REPOSITORY]
  destinations: [{name: in-cluster, namespace: "plan-*"}]
  namespaceResourceBlacklist: [{group: apps, kind: "*"}]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: plan-permitted}
spec:
  project: plan-narrow
  destination: {name: in-cluster, namespace: plan-shelf}
  source: {repoURL: REPOSITORY, path: shelves/pine}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: plan-refused-namespace}
spec:
  project: plan-narrow
  destination: {name: in-cluster, namespace: default}
  source: {repoURL: REPOSITORY, path: shelves/pine}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: plan-refused-kind}
spec:
  project: plan-narrow
  destination: {name: in-cluster, namespace: plan-shelf}
  source: {repoURL: REPOSITORY, path: lamp}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: plan-refused-path}
spec:
  project: default
  destination: {name: in-cluster, namespace: plan-refused-path}
  source: {repoURL: REPOSITORY, path: shelves/elm}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: plan-refused-values}
spec:
  project: default
  destination: {name: in-cluster, namespace: plan-refused-values}
  source: {repoURL: REPOSITORY, path: mirror, helm: {valueFiles: [missing.yaml]}}
