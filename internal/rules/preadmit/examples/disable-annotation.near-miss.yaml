apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations:
    preadmit.dev/disable: repair/*
