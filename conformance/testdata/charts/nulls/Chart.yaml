apiVersion: v2
name: nulls
version: 1.0.0
dependencies:
  - {name: cache, version: 1.0.0}
  - {name: cache, version: 1.0.0, alias: sessions, condition: sessions.enabled}
  - {name: queue, version: 1.x, tags: [extras], import-values: [{child: ports, parent: queuePorts}]}
