apiVersion: v1
kind: ConfigMap
metadata: {name: pine}
data: {wood: pine}
