apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: public
  namespace: shop
spec:
  acme:
    server: https://acme.example.com/directory
    privateKeySecretRef: {name: acme-account}
    solvers:
    - http01: {ingress: {ingressClassName: nginx}}
      dns01: {route53: {region: eu-west-1}}
# want: error spec.acme.solvers[0].dns01
