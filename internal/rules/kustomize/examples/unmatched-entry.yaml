# scene: kustomization
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
metadata: {name: web}
resources: [web.yaml]
images:
- {name: example/web, newTag: "2"}
# want: warning images[0].name
