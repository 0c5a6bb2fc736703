# scene: deployed
apiVersion: v1
kind: ConfigMap
metadata: {generateName: report-}
# want: error metadata.generateName
