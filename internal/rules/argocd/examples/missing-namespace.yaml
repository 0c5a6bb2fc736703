# scene: deployed
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
# want: error
