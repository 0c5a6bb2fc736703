# scene: deployed
apiVersion: v1
kind: Service
metadata: {name: shop}
spec: {ports: [{port: 80}]}
# want: error
