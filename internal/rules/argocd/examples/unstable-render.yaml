# scene: rendered twice
apiVersion: v1
kind: Secret
metadata: {name: database}
stringData: {password: Xk29fQ}
# want: warning stringData.password
