apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: orders}
spec:
  instances: 1
  imageName: registry.example/postgresql:17.5
  storage: {size: 5Gi}
