package ruletest

import (
	"fmt"
	"strings"
)

// Document returns one object, with its marker. id is NAME or NAMESPACE/NAME, and each line is a top-level entry,
// or an entry of metadata if it is indented and comes first.
func Document(apiVersion, kind, id string, lines ...string) string {
	text := fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata:\n", apiVersion, kind)
	if namespace, name, found := strings.Cut(id, "/"); found {
		text += fmt.Sprintf("  name: %s\n  namespace: %s\n", name, namespace)
	} else {
		text += fmt.Sprintf("  name: %s\n", id)
	}
	for _, line := range lines {
		text += line + "\n"
	}
	return text
}

// PotteryCRD defines the kind Pot. Its object comes second in every case that uses it.
const PotteryCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pots.demo.example}
spec:
  group: demo.example
  scope: Namespaced
  names: {kind: Pot, plural: pots}
  versions:
  - name: v0
    served: false
    storage: false
    schema: {openAPIV3Schema: {type: object}}
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-validations: [{rule: "!has(self.lid) || !has(self.spout)", message: a pot has a lid or a spout}]
            properties:
              label: {type: string, pattern: "^[0-9a-z.]+$"}
              note: {type: string, nullable: true}
              clay: {type: string, enum: [red, white], default: red}
              count: {type: integer}
              weight: {type: number}
              lid: {type: boolean}
              spout: {type: boolean}
              volume: {x-kubernetes-int-or-string: true}
              bare: {type: object}
              jobs: {type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object}}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              coats: {type: array, items: {type: object, required: [cone],
                properties: {cone: {type: integer}, glaze: {type: string, default: ash}}}}
              ports:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [port, protocol]
                items:
                  type: object
                  required: [port]
                  properties: {port: {type: integer}, protocol: {type: string, default: TCP}, bore: {type: integer, default: 2}}
`

func PotWith(spec string) string {
	return PotteryCRD + Document("demo.example/v1", "Pot", "jug", "spec: "+spec)
}

// PodWith takes entries of the container, and of the Pod's spec.
func PodWith(container string, spec ...string) string {
	lines := []string{"spec:", "  containers:", "  - {name: main, image: app" + container + "}"}
	for _, line := range spec {
		lines = append(lines, "  "+line)
	}
	return Document("v1", "Pod", "app", lines...)
}

func ServiceWith(spec string) string { return Document("v1", "Service", "web", "spec: "+spec) }

func MonitoringObject(kind, id string, lines ...string) string {
	return Document("monitoring.coreos.com/v1", kind, id, lines...)
}

func WebService(id string) string {
	return Document("v1", "Service", id, "  labels: {app: web, tier: front}", "spec: {ports: [{name: metrics, port: 80}]}")
}

func WebMonitor(id string, spec ...string) string {
	return MonitoringObject("ServiceMonitor", id, append([]string{"spec:", "  selector: {matchLabels: {app: web}}"}, spec...)...)
}

func PodsOf(id, metadata string) string {
	return Document("apps/v1", "Deployment", id, "spec: {template: {metadata: "+metadata+"}}")
}

func SecretWith(id string, lines ...string) string { return Document("v1", "Secret", id, lines...) }

func EndpointMonitor(settings string) string {
	return WebMonitor("shop/m", "  endpoints: [{"+settings+"}]")
}

func CollectorWith(id string, spec ...string) string {
	return Document("opentelemetry.io/v1beta1", "OpenTelemetryCollector", id, append([]string{"spec:"}, spec...)...)
}

func GrafanaObject(kind, id, spec string) string {
	return Document("monitoring.grafana.com/v1alpha1", kind, id, "spec: {"+spec+"}")
}
