apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: orders}
spec:
  instances: 1
  imageName: registry.example/postgresql:latest
  storage: {size: 5Gi}
# want: error spec.imageName
