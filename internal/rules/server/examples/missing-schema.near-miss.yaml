# settings: requireSchemas=true
apiVersion: v1
kind: ConfigMap
metadata:
  name: porch
