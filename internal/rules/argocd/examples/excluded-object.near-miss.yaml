# scene: deployed
apiVersion: v1
kind: Service
metadata: {name: database}
spec: {ports: [{port: 5432}]}
