# kustomize build --enable-alpha-plugins --enable-exec examples/kustomize/exec
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop
resources:
- ../base
transformers:
- preadmit.yaml
