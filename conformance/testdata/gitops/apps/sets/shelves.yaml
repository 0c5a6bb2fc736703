apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: plan-shelves}
spec:
  goTemplate: true
  generators:
    - matrix:
        generators:
          - git:
              repoURL: REPOSITORY
              revision: HEAD
              directories: [{path: shelves/*}, {path: shelves/pine, exclude: true}]
          - list:
              elements: [{height: low}, {height: high}]
      selector:
        matchExpressions: [{key: height, operator: In, values: [low, high]}]
  template:
    metadata:
      name: plan-{{.path.basename}}-{{.height}}
    spec:
      project: default
      destination: {name: in-cluster, namespace: "plan-{{.height}}"}
      source: {repoURL: REPOSITORY, path: "{{.path.path}}"}
  templatePatch: |
    {{- if eq .height "high" }}
    spec: {source: {directory: {recurse: true}}}
    {{- end }}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: plan-rooms}
spec:
  generators:
    - git:
        repoURL: REPOSITORY
        revision: HEAD
        files: [{path: rooms.json}]
  template:
    metadata:
      name: plan-{{room.name}}
    spec:
      project: default
      destination: {name: in-cluster, namespace: "plan-{{room.name}}"}
      source:
        repoURL: REPOSITORY
        path: mirror
        helm:
          parameters: [{name: area, value: "{{room.area}} {{unknown}}"}]
