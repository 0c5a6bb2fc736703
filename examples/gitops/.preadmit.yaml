kubeVersion: "1.34"
hideInfo: true
environments:
  staging:
    roots: [bootstrap/staging.yaml]
  prod:
    roots: [bootstrap/prod.yaml]
    clusters:
      in-cluster: {podSecurity: baseline}
