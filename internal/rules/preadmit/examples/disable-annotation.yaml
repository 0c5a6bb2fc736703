apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations:
    preadmit.dev/disable: server/default
# want: error metadata.annotations[preadmit.dev/disable]
