apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: shop
  annotations:
    cert-manager.io/inject-ca-from: shop/webhook
webhooks:
- name: orders.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    caBundle: Cg==
    service: {name: webhook, namespace: shop}
# want: info webhooks[0].clientConfig.caBundle
