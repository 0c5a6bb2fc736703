{{- range list "post-install, Pre-Upgrade" "test" "test-success" "crd-install" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook
  annotations:
    helm.sh/hook: {{ . }}
    helm.sh/hook-weight: 5
{{- end }}
