apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: cpu
  namespace: shop
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: admin}
  maxReplicas: 10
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
