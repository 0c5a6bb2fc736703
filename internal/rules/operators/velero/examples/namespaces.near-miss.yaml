apiVersion: v1
kind: Namespace
metadata: {name: storefront}
---
apiVersion: velero.io/v1
kind: Schedule
metadata: {name: daily, namespace: velero}
spec:
  schedule: 0 3 * * *
  template: {includedNamespaces: [storefront]}
