apiVersion: v1
kind: ConfigMap
metadata: {name: oak}
data: {wood: first}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: oak}
data: {wood: last}
