# scene: values
replicaCount: 3
image: {tag: "1.4"}
nodeSelector: {pool: web}
