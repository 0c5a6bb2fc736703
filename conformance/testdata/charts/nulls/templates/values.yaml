apiVersion: v1
kind: ConfigMap
metadata:
  name: values
data:
  all: {{ toJson .Values | quote }}
