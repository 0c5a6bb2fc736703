apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shop
aggregationRule:
  clusterRoleSelectors:
  - matchLabels: {example.com/aggregate-to-shop: "true"}
rules: []
# want: info rules
