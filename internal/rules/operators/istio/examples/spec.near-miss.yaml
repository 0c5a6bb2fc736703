apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  servers:
  - {hosts: [a.example], port: {name: http, number: 80, protocol: HTTP}}
  - {hosts: [b.example], port: {name: http-b, number: 8080, protocol: HTTP}}
