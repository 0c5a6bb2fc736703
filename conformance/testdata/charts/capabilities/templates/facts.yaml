apiVersion: v1
kind: ConfigMap
metadata:
  name: facts
data:
  apis: {{ .Capabilities.APIVersions | sortAlpha | toJson | quote }}
  kube: {{ .Capabilities.KubeVersion }} {{ .Capabilities.KubeVersion.GitVersion }} {{ .Capabilities.KubeVersion.Minor }}
  helm: {{ .Capabilities.HelmVersion.Version | trunc 2 }}
  release: {{ toJson .Release | quote }}
  chart: {{ .Chart.Name }} {{ .Chart.Version }} {{ .Chart.AppVersion }} {{ .Chart.IsRoot }}
  template: {{ .Template.Name }} {{ .Template.BasePath }}
  lookup: {{ lookup "v1" "Secret" "shop" "web" | toJson | quote }}
