apiVersion: kafka.strimzi.io/v1
kind: Kafka
metadata: {name: bus, namespace: shop}
spec:
  kafka:
    listeners:
    - {name: plain, port: 9092, type: internal, tls: true, authentication: {type: tls}}
