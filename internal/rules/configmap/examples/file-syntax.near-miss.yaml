apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  settings.json: |
    // The entry point fills in the port.
    {"mode": "live", "port": ${PORT}}
