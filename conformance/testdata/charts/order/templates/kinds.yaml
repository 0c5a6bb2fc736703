{{- range list "Widget" "Service" "Gadget" "ValidatingWebhookConfiguration" "Namespace" "Alarm" }}
---
apiVersion: v1
kind: {{ . }}
metadata: {name: web}
{{- end }}
---
# Only a comment.
