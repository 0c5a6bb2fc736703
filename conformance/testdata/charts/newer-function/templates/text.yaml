apiVersion: v1
kind: ConfigMap
metadata:
  name: text
data: {{ mustToYaml dict }}
