apiVersion: v1
kind: Secret
metadata: {name: database}
stringData: {password: p7Lm0a}
