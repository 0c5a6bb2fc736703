# A Helm 4 post-renderer that runs the preadmit on PATH. See docs/argocd.md.
apiVersion: v1
type: postrenderer/v1
name: preadmit
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: preadmit
