apiVersion: v1
kind: ConfigMap
metadata:
  name: preadmit-config
data:
  # The wrapper reaches apps whose owners never asked for it, so it moves no object.
  config.yaml: |
    monitorNamespace: select
