apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata: {name: blue-login}
spec:
  encryptedData: {token: QUFBQQ==}
  template:
    metadata: {name: login}
# want: warning metadata.name
