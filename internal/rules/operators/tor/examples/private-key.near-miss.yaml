apiVersion: v1
kind: Secret
metadata:
  name: onion-key
  namespace: shop
data:
  hs_ed25519_secret_key: ZXhhbXBsZQ==
---
apiVersion: tor.k8s.torproject.org/v1alpha2
kind: OnionService
metadata:
  name: web
  namespace: shop
spec:
  version: 3
  privateKeySecret:
    name: onion-key
    key: hs_ed25519_secret_key
  rules:
  - port: {number: 80}
    backend:
      service:
        name: web
        port: {number: 8080}
