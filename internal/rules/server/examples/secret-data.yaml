apiVersion: v1
kind: Secret
metadata:
  name: greeting
stringData:
  text: hello
# want: info stringData
# want: info data.text
