apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  namespace: {{ .Release.Namespace }}
  values: {{ toJson .Values | quote }}
  {{- range list "apps/v1/Deployment" "argoproj.io/v1alpha1/Application" "policy/v1beta1/PodDisruptionBudget" }}
  has-{{ base . }}: {{ $.Capabilities.APIVersions.Has . | quote }}
  {{- end }}
