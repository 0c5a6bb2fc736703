apiVersion: tor.k8s.torproject.org/v1alpha1
kind: OnionService
metadata:
  name: web
  namespace: shop
spec:
  version: 3
  selector: {app: web}
  ports: [{publicPort: 80, targetPort: 8080}]
# want: error apiVersion
