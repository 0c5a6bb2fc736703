apiVersion: v1
kind: Secret
metadata: {name: web-token}
stringData: {token: example}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  endpoints:
  - port: metrics
    authorization: {credentials: {name: web-tokens, key: token}}
# want: warning spec.endpoints[0].authorization.credentials.name
