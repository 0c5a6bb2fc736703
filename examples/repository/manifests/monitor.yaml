apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: shop
spec:
  selector:
    matchLabels: {app: shop}
  endpoints:
    - port: metrics
      relabelings:
        # Dashboards group by node.
        - sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: node
