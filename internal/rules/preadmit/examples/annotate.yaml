# settings: only=repair/quote
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  port: 8080
# want: info metadata.annotations[preadmit.dev/warnings]
