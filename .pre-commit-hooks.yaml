# require_serial hands all files to one process, so that each app is rendered once.
- id: preadmit-check
  name: preadmit check
  description: Check the charts, kustomizations and manifests that the changed files belong to.
  entry: preadmit check --skip-other-files
  language: golang
  files: \.(ya?ml|json|tpl)$
  require_serial: true
- id: preadmit-plan
  name: preadmit plan
  description: Judge what Argo CD would deploy from the repository, as .preadmit.yaml describes it.
  entry: preadmit plan
  language: golang
  pass_filenames: false
  always_run: true
- id: preadmit-fix
  name: preadmit fix
  description: Rewrite changed manifest files into what the cluster will store.
  entry: preadmit fix --skip-other-files
  language: golang
  files: \.(ya?ml|json)$
  require_serial: true
