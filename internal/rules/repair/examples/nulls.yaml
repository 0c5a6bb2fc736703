# settings: apply=server
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  suffix:
# want: warning data.suffix
