# Helm 3 and 4 differ in which of these nulls a template sees.
timeout: null
probes:
  liveness: null
  readiness: {path: /ready}
global:
  region: north
cache:
  memory: null
  limits: {cpu: null}
sessions:
  enabled: true
  memory: 2Gi
tags:
  extras: true
