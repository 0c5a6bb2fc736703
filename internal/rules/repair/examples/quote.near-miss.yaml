apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  version: 1.10.2
