apiVersion: kafka.strimzi.io/v1
kind: Kafka
metadata: {name: bus, namespace: shop}
spec:
  kafka:
    listeners:
    - {name: plain, port: 9092, type: internal, tls: false, authentication: {type: tls}}
# want: error spec.kafka.listeners[0].tls
