apiVersion: monitoring.coreos.com/v1
kind: Probe
metadata:
  name: storefront
  namespace: shop
spec:
  prober:
    url: blackbox:9115
  targets:
    staticConfig:
      static: [https://shop.example.com]
