apiVersion: v1
kind: Secret
metadata:
  name: greeting
data:
  text: aGVsbG8=
