# scene: kustomization
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
metadata: {name: web}
resources: [web.yaml]
images:
- {name: registry.example.com/example/web, newTag: "2"}
