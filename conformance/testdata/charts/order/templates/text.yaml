apiVersion: v1
kind: ConfigMap
metadata:
  name: text
data:
  files: {{ .Files.Glob "files/*" | toJson | quote }}
  copied: {{ (deepCopy .).Files.Get "files/app.conf" | quote }}
  # Helm 3 trims the end of a template's output, and Helm 4 does not.
  last: |+
    line

