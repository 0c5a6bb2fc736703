resources:
  - deployment.yaml
  - uploads.yaml
  - backup.yaml
