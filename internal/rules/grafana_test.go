package rules

import (
	"strings"
	"testing"
)

const (
	withMetrics      = "metrics: {instanceSelector: {}}, "
	withLogs         = "logs: {instanceSelector: {}}, "
	withIntegrations = "integrations: {selector: {}}, "
)

func grafanaObject(kind, id, spec string) string {
	return document("monitoring.grafana.com/v1alpha1", kind, id, "spec: {"+spec+"}")
}

func agentBeside(others ...string) func(string) string {
	return func(spec string) string {
		return grafanaObject("GrafanaAgent", "shop/a", spec) + strings.Join(others, "")
	}
}

func TestAgentVolumes(t *testing.T) {
	long := strings.Repeat("n", 56)
	runCases(t, agentVolumes.ID, findings(agentBeside(),
		`secrets: [a.b, a-b]`, "error ... a.b (spec.secrets[0]) and a-b (spec.secrets[1]) ... secret-a-b",
		withMetrics+`secrets: [a, a]`, "deletes the running one",
		withMetrics+`secrets: [`+long+`1, `+long+`2]`, "secrets[1]",
		withMetrics+`secrets: [a, a--b, a.b], configMaps: [a]`, "",
		withMetrics+`configMaps: [a], volumes: [{name: configmap-a}]`, "volumes[0].name",
		withMetrics+`volumes: [{name: config}, {name: a-wal}, {name: a_b}]`, "the operator and spec.volumes[0] AND a-wal AND not a DNS label",
		withMetrics+`volumes: [{name: data}, {name: varlog}], volumeMounts: [{name: varlog, mountPath: /var/log}]`, "",
		withMetrics+`volumes: [{name: a-wal}], storage: {volumeClaimTemplate: {}}`, "",
		withMetrics+withLogs+`volumes: [{name: data}]`, "DaemonSet a-logs is invalid",
		withIntegrations+`volumes: [{name: data}, {name: dockerlogs}]`, "volumes[1].name",
		withMetrics+`volumeMounts: [{name: secrets, mountPath: /var/lib/grafana-agent/data}]`, "mount path",
		withMetrics+`secrets: [s], volumeMounts: [{name: secrets, mountPath: /a}, {name: secret-s, mountPath: /b}, {name: a-wal, mountPath: /c}]`, "",
		withMetrics+`storage: {volumeClaimTemplate: {metadata: {name: disk}}}, initContainers: [{volumeMounts: [{name: disk}, {name: a-wal}]}]`, "error ... no volume a-wal",
		withMetrics+withLogs+`volumeMounts: [{name: varlog, mountPath: /a}]`, "warning ... StatefulSet a is invalid once",
		`metrics: {instanceSelector: {}, shards: 2}, volumeMounts: [{name: a-wal, mountPath: /a}]`, "StatefulSet a-shard-1",
		withMetrics+`containers: [{name: grafana-agent, volumeMounts: [{name: config, mountPath: /var/lib/grafana-agent/config}]}]`, "",
		withMetrics+`containers: [{name: b, volumeMounts: [{name: config, mountPath: /a}, {name: secrets, mountPath: /a}]}]`, "mount path /a",
	))
	integration := grafanaObject("Integration", "shop/node", "type: {allNodes: true}, secrets: [{}], volumes: [{name: logs}], volumeMounts: [{name: logs, mountPath: /var/log}]")
	runCases(t, agentVolumes.ID, findings(agentBeside(integration, grafanaObject("MetricsInstance", "shop/i", "")),
		withIntegrations+`volumes: [{name: varlog}], volumeMounts: [{name: shop-node-logs, mountPath: /a}]`, "",
		withIntegrations+`volumes: [{name: shop-node-logs}, {name: a-integrations-secrets}]`, "Integration shop/node and AND a-integrations-secrets",
		withIntegrations+`volumeMounts: [{name: config, mountPath: /var/log}]`, "Integration shop/node ... DaemonSet a-integrations-ds",
		withMetrics+withLogs+`volumeMounts: [{name: varlog, mountPath: /a}]`, "error ... StatefulSet a",
	))
	runCases(t, agentVolumes.ID, findings(func(spec string) string { return grafanaObject("Integration", "shop/node", spec) },
		`volumes: [{name: `+long[:53]+`}]`, "",
		`volumes: [{name: `+long[:54]+`}]`, "error ... has 64 characters",
		`volumeMounts: [{name: varlog}]`, "no volume varlog",
	))
}

func TestAgentContainers(t *testing.T) {
	patch := func(fields string) string { return "containers: [{name: grafana-agent, " + fields + "}]" }
	runCases(t, agentContainers.ID, findings(agentBeside(),
		`containers: [{name: config-reloader}, {name: proxy, image: a}], portName: fifteen-letters`, "",
		`portName: sixteen-letters1`, "error ... spec.portName",
		`containers: [{name: proxy}]`, "containers[0].image",
		`initContainers: [{name: grafana-agent, image: a}]`, "container name grafana-agent",
		`containers: [{name: b, image: a}], initContainers: [{name: b, image: a}, {name: C, image: a}]`, "not a DNS label AND container name b",
		withMetrics+patch(`securityContext: {allowPrivilegeEscalation: false}, env: [{name: HOSTNAME, value: a}]`), "",
		withLogs+patch(`securityContext: {allowPrivilegeEscalation: false}, env: [{name: HOSTNAME, value: a}]`), "HOSTNAME AND DaemonSet a-logs",
		withLogs+patch(`securityContext: {allowPrivilegeEscalation: false, privileged: false}`), "",
		`containers: [{name: config-reloader, securityContext: {privileged: true}}]`, "securityContext.privileged",
		patch(`env: [{name: SHARD, valueFrom: {}}], readinessProbe: {tcpSocket: {}}`), "SHARD AND both tcpSocket",
		patch(`ports: [{name: http-metrics, containerPort: 80}]`), "merged by number",
		patch(`ports: [{name: http-metrics, containerPort: 8080}], args: [-config.file=/a]`), "",
		patch(`args: [-enable-features=a]`), "warning ... whole list",
	))
}

func TestAgentNames(t *testing.T) {
	with := func(spec string, others ...string) func(string) string {
		return func(name string) string { return grafanaObject("GrafanaAgent", name, spec) + strings.Join(others, "") }
	}
	n := func(length int) string { return strings.Repeat("n", length) }
	runCases(t, agentNames.ID, findings(with(withMetrics), n(52), "", n(53), "warning ... controller-revision-hash", n(55), "error ... may have 54", "a.b", "error ... dot", "1a", "warning ... digit"))
	runCases(t, agentNames.ID, findings(with(withLogs), "1.a", "", n(63), "", n(64), "error ... Pod labels"))
	runCases(t, agentNames.ID, findings(with(withIntegrations), n(39), "", n(40), "error ... -integrations-deploy-wal has 64"))
	runCases(t, agentNames.ID, findings(with(withIntegrations, grafanaObject("Integration", "i", "type: {allNodes: true}")), n(43), "", n(44), "error ... -ds-wal"))
	runCases(t, agentNames.ID, findings(func(secret string) string { return agentBeside(secretWith(secret))(withLogs) },
		"shop/a-secrets", "error ... over Secret shop/a-secrets", "shop/a-logs-config", "error", "shop/a-config", "", "bar/a-secrets", ""))
}

func TestAgentConfiguration(t *testing.T) {
	holders := secretWith("shop/s", "stringData: {k: v}") + document("v1", "ConfigMap", "shop/c", "binaryData: {k: dg==}")
	instance := grafanaObject("MetricsInstance", "shop/i", "serviceMonitorSelector: {}")
	runCases(t, "grafana-agent/secret-keys,grafana-agent/relabel-configs", findings(func(input string) string { return input + holders },
		grafanaObject("Integration", "shop/i", "secrets: [{name: s, key: k}], configMaps: [{name: c, key: k}], config: {name: s, key: x}"), "",
		grafanaObject("Integration", "shop/i", "configMaps: [{name: c, key: x}]"), "error ... ConfigMap shop/c",
		grafanaObject("LogsInstance", "shop/i", "clients: [{basicAuth: {username: {name: s, key: x}, password: {name: outside, key: x}}}]"), "username.key ... whole agent",
		endpointMonitor("bearerTokenSecret: {name: s, key: x}, relabelings: [{}]"), "",
		endpointMonitor("bearerTokenSecret: {name: s, key: x}, relabelings: [{}]")+instance, "whole agent AND error ... cannot load",
		endpointMonitor(`relabelings: [{targetLabel: "a_${1}"}, {action: labeldrop, replacement: ""}]`)+instance, "",
		endpointMonitor(`relabelings: [{targetLabel: a-b}]`)+grafanaObject("MetricsInstance", "i", "serviceMonitorSelector: {}"), "warning ... not a valid label name",
		grafanaObject("GrafanaAgent", "a", "metrics: {remoteWrite: [{writeRelabelConfigs: [{action: DROP}]}]}"), `write "drop"`,
	))
	runCases(t, idleAgent.ID, findings(agentBeside(instance, grafanaObject("LogsInstance", "shop/l", ""), grafanaObject("LogsInstance", "bar/l", "")),
		``, "warning ... builds no workload",
		withMetrics+withLogs, "MetricsInstance shop/i spec.remoteWrite AND LogsInstance shop/l spec.clients",
		`metrics: {instanceSelector: {}, remoteWrite: [{}]}`, "",
	))
}

func TestAgentSettings(t *testing.T) {
	runCases(t, agentSettings.ID, findings(agentBeside(),
		`metrics: {replicas: 0, shards: 0}, image: a, storage: {emptyDir: {}}`, "",
		`metrics: {replicas: -1, shards: -1}`, "warning ... replicas as 0 AND shards as 1",
		`image: a, version: b`, "version is ignored",
		withMetrics+`storage: {volumeClaimTemplate: {}}`, "neither emptyDir nor a size",
		withLogs+`podMetadata: {labels: {grafana-agent: a, team: b, operator.agent.grafana.com/type: logs}}`, "",
		`podMetadata: {labels: {app.kubernetes.io/name: b}, annotations: {kubectl.kubernetes.io/default-container: b}}`, "label with grafana-agent AND annotation",
	))
	runCases(t, "grafana-agent/*", []ruleCase{{name: "defaults are opt-in", input: agentBeside()(withMetrics)}})
	runCases(t, agentDefaults.ID, []ruleCase{{
		name: "the three that pin nothing", input: agentBeside()("metrics: {shards: 2}"), want: []string{"metrics.replicas", "portName", "resources.requests"},
		edits: []string{"{shards: 2}", "{shards: 2, replicas: 1}, portName: http-metrics, resources: {requests: {}}"},
	}})
}
