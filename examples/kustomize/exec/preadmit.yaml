apiVersion: preadmit.dev/v1
kind: Preadmit
metadata:
  name: preadmit
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: preadmit
spec:
  kubeVersion: "1.34"
