apiVersion: preadmit.dev/v1
kind: Preadmit
metadata:
  name: preadmit
  annotations:
    config.kubernetes.io/function: |
      container:
        image: localhost/preadmit:dev
spec:
  kubeVersion: "1.34"
