apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers:
      - name: main
        image: registry.example/shop:1.0
        ports:
        - {name: http, containerPort: 80}
# want: warning spec.template.spec.containers[0].ports
