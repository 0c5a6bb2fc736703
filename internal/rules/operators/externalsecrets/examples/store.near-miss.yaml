apiVersion: external-secrets.io/v1
kind: SecretStore
metadata:
  name: vault
  namespace: shop
spec:
  provider:
    vault:
      server: https://vault.example.com
      auth:
        tokenSecretRef: {name: vault, key: token, namespace: shop}
