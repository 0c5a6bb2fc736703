apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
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
        ports:
        - {name: web, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /ready, port: http}
# want: warning spec.template.spec.containers[0].readinessProbe.httpGet.port
