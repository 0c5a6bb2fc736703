namespace: dev
resources: [../../base]
