apiVersion: example.com/v1
kind: Backup
metadata:
  name: uploads
spec:
  claim: uploads
  keepDays: 14
