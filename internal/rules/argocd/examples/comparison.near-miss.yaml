# scene: deployed
apiVersion: v1
kind: Service
metadata: {name: store}
spec: {ports: [{port: 80}]}
