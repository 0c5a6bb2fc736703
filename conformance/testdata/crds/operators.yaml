# Stand-ins for the operators' CRDs, with only the fields that the cases use.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: servicemonitors.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: ServiceMonitor, plural: servicemonitors}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              jobLabel: {type: string}
              selector:
                type: object
                x-kubernetes-map-type: atomic
                properties: {matchLabels: {type: object, additionalProperties: {type: string}}}
              namespaceSelector: {type: object, properties: {any: {type: boolean}, matchNames: {type: array, items: {type: string}}}}
              endpoints:
                type: array
                items:
                  type: object
                  properties:
                    port: {type: string}
                    interval: {type: string}
                    honorLabels: {type: boolean}
                    relabelings: &relabelings
                      type: array
                      items:
                        type: object
                        properties:
                          action: {type: string, default: replace}
                          sourceLabels: {type: array, items: {type: string}}
                          targetLabel: {type: string}
                          replacement: {type: string}
                    metricRelabelings: *relabelings
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: prometheusrules.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: PrometheusRule, plural: prometheusrules}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: opentelemetrycollectors.opentelemetry.io}
spec:
  group: opentelemetry.io
  scope: Namespaced
  names: {kind: OpenTelemetryCollector, plural: opentelemetrycollectors}
  versions:
  - name: v1beta1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: onionservices.tor.k8s.torproject.org}
spec:
  group: tor.k8s.torproject.org
  scope: Namespaced
  names: {kind: OnionService, plural: onionservices}
  versions:
  - name: v1alpha2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: grafanaagents.monitoring.grafana.com}
spec:
  group: monitoring.grafana.com
  scope: Namespaced
  names: {kind: GrafanaAgent, plural: grafanaagents}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true}}
