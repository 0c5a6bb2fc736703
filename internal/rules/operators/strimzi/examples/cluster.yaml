apiVersion: kafka.strimzi.io/v1
kind: Kafka
metadata: {name: bus, namespace: shop}
spec:
  kafka:
    listeners:
    - {name: plain, port: 9092, type: internal, tls: false}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaNodePool
metadata: {name: all, namespace: shop, labels: {strimzi.io/cluster: bus}}
spec:
  replicas: 1
  roles: [broker, controller]
  storage: {type: persistent-claim, size: 5Gi}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: orders, namespace: shop, labels: {strimzi.io/cluster: bus}}
spec: {replicas: 3}
# want: warning spec.replicas
