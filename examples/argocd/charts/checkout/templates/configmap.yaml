apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  PAYMENT_MODE: {{ .Values.paymentMode | quote }}
