apiVersion: v1
kind: ConfigMap
metadata: {name: oak-top}
data: {wood: oak}
