resources: [platform.yaml, project.yaml, apps.yaml]
