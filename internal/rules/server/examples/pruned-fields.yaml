apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  ports: [{port: 80}]
  sessionAffinityConfig:
    clientIP: {timeoutSeconds: 60}
# want: warning spec.sessionAffinityConfig
