resources: [lamp.yaml]
