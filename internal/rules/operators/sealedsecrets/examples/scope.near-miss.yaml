apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata: {name: login}
spec:
  encryptedData: {token: QUFBQQ==}
  template:
    metadata: {name: login}
