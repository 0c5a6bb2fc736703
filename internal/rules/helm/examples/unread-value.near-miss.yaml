# scene: values
apiVersion: preadmit.dev/v1
kind: HelmValues
metadata: {name: web}
values:
  replicaCount: 3
  image: {tag: "1.4"}
  nodeSelector: {pool: web}
