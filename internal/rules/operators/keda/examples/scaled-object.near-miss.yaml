apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: web
  namespace: shop
spec:
  scaleTargetRef: {name: web}
  idleReplicaCount: 0
  minReplicaCount: 2
  triggers:
  - type: rabbitmq
    metadata: {queueName: orders, mode: QueueLength, value: "20"}
