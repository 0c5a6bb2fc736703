apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata: {name: login}
spec:
  encryptedData: {token: seal me later}
# want: error spec.encryptedData.token
