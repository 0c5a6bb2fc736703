replicas: {{ .Values.replicaCount }}
image: web:{{ .Values.image.tag }}
{{- with .Values.nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
