# kustomize build --enable-alpha-plugins examples/kustomize/container
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop
resources:
- ../base
transformers:
- preadmit.yaml
