apiVersion: preadmit.dev/v1
kind: Snapshot
metadata:
  annotations:
    config.kubernetes.io/local-config: "true"
  name: cluster
spec:
  kubeVersion: v1.34.3
