memory: 1Gi
limits: {cpu: 100m, files: 64}
label: null
