# scene: deployed
apiVersion: v1
kind: Namespace
metadata: {name: shop}
# want: error
