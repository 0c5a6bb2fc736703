apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  colour: red
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: more-settings
data:
  colour: blue
