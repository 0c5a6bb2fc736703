# settings: requireSchemas=true
apiVersion: demo.example/v1
kind: Lantern
metadata:
  name: porch
# want: error kind
