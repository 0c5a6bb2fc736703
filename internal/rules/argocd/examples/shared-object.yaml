# scene: beside another app
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop}
# want: warning
