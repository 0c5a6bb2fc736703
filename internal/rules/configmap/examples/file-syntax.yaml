apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  settings.json: |
    {"mode": "live", "retries": 3,}
# want: warning data[settings.json]
