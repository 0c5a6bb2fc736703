apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: edge
  listeners:
  - {name: web, port: 80, protocol: HTTP}
  - {name: raw, port: 80, protocol: TCP}
# want: warning spec.listeners[1].protocol
