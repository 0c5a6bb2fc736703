metrics:
  enabled: false
  interval: 30s
