apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Chart.Name }}}
data:
  all: {{ toJson .Chart | quote }}
  subchart: {{ toJson .Subcharts.inner.Chart | quote }}
