apiVersion: keda.sh/v1alpha1
kind: ClusterTriggerAuthentication
metadata:
  name: broker
spec:
  secretTargetRef:
  - {parameter: host, name: broker, key: url}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: web
  namespace: shop
spec:
  scaleTargetRef: {name: web}
  triggers:
  - type: rabbitmq
    metadata: {queueName: orders, mode: QueueLength, value: "20"}
    authenticationRef: {name: broker}
# want: warning spec.triggers[0].authenticationRef.name
