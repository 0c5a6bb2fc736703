apiVersion: monitoring.grafana.com/v1alpha1
kind: PodLogs
metadata:
  name: web
  namespace: shop
spec:
  selector: {matchLabels: {app: web}}
  relabelings:
  - sourceLabels: [__meta_kubernetes_pod_node_name]
    targetLabel: node.name
# want: error spec.relabelings[0].targetLabel
