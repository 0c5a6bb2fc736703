apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shop-production-europe-west-session-store-redis-node
  namespace: shop
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: example.com/web:1.0
