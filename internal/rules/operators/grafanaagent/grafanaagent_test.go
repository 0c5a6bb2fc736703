package grafanaagent_test

import (
	"strings"
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

const (
	withMetrics      = "metrics: {instanceSelector: {}}, "
	withLogs         = "logs: {instanceSelector: {}}, "
	withIntegrations = "integrations: {selector: {}}, "
)

func agentBeside(others ...string) func(string) string {
	return func(spec string) string {
		return GrafanaObject("GrafanaAgent", "shop/a", spec) + strings.Join(others, "")
	}
}

func TestAgentVolumes(t *testing.T) {
	long := strings.Repeat("n", 56)
	RunCases(t, "grafana-agent/volumes", Findings(agentBeside(),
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
	integration := GrafanaObject("Integration", "shop/node", "type: {allNodes: true}, secrets: [{}], volumes: [{name: logs}], volumeMounts: [{name: logs, mountPath: /var/log}]")
	RunCases(t, "grafana-agent/volumes", Findings(agentBeside(integration, GrafanaObject("MetricsInstance", "shop/i", "")),
		withIntegrations+`volumes: [{name: varlog}], volumeMounts: [{name: shop-node-logs, mountPath: /a}]`, "",
		withIntegrations+`volumes: [{name: shop-node-logs}, {name: a-integrations-secrets}]`, "Integration shop/node and AND a-integrations-secrets",
		withIntegrations+`volumeMounts: [{name: config, mountPath: /var/log}]`, "Integration shop/node ... DaemonSet a-integrations-ds",
		withMetrics+withLogs+`volumeMounts: [{name: varlog, mountPath: /a}]`, "error ... StatefulSet a",
	))
	RunCases(t, "grafana-agent/volumes", Findings(func(spec string) string { return GrafanaObject("Integration", "shop/node", spec) },
		`volumes: [{name: `+long[:53]+`}]`, "",
		`volumes: [{name: `+long[:54]+`}]`, "error ... has 64 characters",
		`volumeMounts: [{name: varlog}]`, "no volume varlog",
	))
}

func TestAgentContainers(t *testing.T) {
	patch := func(fields string) string { return "containers: [{name: grafana-agent, " + fields + "}]" }
	RunCases(t, "grafana-agent/containers", Findings(agentBeside(),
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
		return func(name string) string { return GrafanaObject("GrafanaAgent", name, spec) + strings.Join(others, "") }
	}
	n := func(length int) string { return strings.Repeat("n", length) }
	RunCases(t, "grafana-agent/names", Findings(with(withMetrics), n(52), "", n(53), "warning ... controller-revision-hash", n(55), "error ... may have 54", "a.b", "error ... dot", "1a", "warning ... digit"))
	RunCases(t, "grafana-agent/names", Findings(with(withLogs), "1.a", "", n(63), "", n(64), "error ... Pod labels"))
	RunCases(t, "grafana-agent/names", Findings(with(withIntegrations), n(39), "", n(40), "error ... -integrations-deploy-wal has 64"))
	RunCases(t, "grafana-agent/names", Findings(with(withIntegrations, GrafanaObject("Integration", "i", "type: {allNodes: true}")), n(43), "", n(44), "error ... -ds-wal"))
	RunCases(t, "grafana-agent/names", Findings(func(secret string) string { return agentBeside(SecretWith(secret))(withLogs) },
		"shop/a-secrets", "error ... over Secret shop/a-secrets", "shop/a-logs-config", "error", "shop/a-config", "", "bar/a-secrets", ""))
}

func TestAgentConfiguration(t *testing.T) {
	holders := SecretWith("shop/s", "stringData: {k: v}") + Document("v1", "ConfigMap", "shop/c", "binaryData: {k: dg==}")
	instance := GrafanaObject("MetricsInstance", "shop/i", "serviceMonitorSelector: {}")
	RunCases(t, "grafana-agent/secret-keys,grafana-agent/relabel-configs", Findings(func(input string) string { return input + holders },
		GrafanaObject("Integration", "shop/i", "secrets: [{name: s, key: k}], configMaps: [{name: c, key: k}], config: {name: s, key: x}"), "",
		GrafanaObject("Integration", "shop/i", "configMaps: [{name: c, key: x}]"), "error ... ConfigMap shop/c",
		GrafanaObject("LogsInstance", "shop/i", "clients: [{basicAuth: {username: {name: s, key: x}, password: {name: outside, key: x}}}]"), "username.key ... whole agent",
		EndpointMonitor("bearerTokenSecret: {name: s, key: x}, relabelings: [{}]"), "",
		EndpointMonitor("bearerTokenSecret: {name: s, key: x}, relabelings: [{}]")+instance, "whole agent AND error ... cannot load",
		EndpointMonitor(`relabelings: [{targetLabel: "a_${1}"}, {action: labeldrop, replacement: ""}]`)+instance, "",
		EndpointMonitor(`relabelings: [{targetLabel: a-b}]`)+GrafanaObject("MetricsInstance", "i", "serviceMonitorSelector: {}"), "warning ... not a valid label name",
		GrafanaObject("GrafanaAgent", "a", "metrics: {remoteWrite: [{writeRelabelConfigs: [{action: DROP}]}]}"), `write "drop"`,
	))
	RunCases(t, "grafana-agent/idle", Findings(agentBeside(instance, GrafanaObject("LogsInstance", "shop/l", ""), GrafanaObject("LogsInstance", "bar/l", "")),
		``, "warning ... builds no workload",
		withMetrics+withLogs, "MetricsInstance shop/i spec.remoteWrite AND LogsInstance shop/l spec.clients",
		`metrics: {instanceSelector: {}, remoteWrite: [{}]}`, "",
	))
}

func TestAgentSettings(t *testing.T) {
	RunCases(t, "grafana-agent/ignored-settings", Findings(agentBeside(),
		`metrics: {replicas: 0, shards: 0}, image: a, storage: {emptyDir: {}}`, "",
		`metrics: {replicas: -1, shards: -1}`, "warning ... replicas as 0 AND shards as 1",
		`image: a, version: b`, "version is ignored",
		withMetrics+`storage: {volumeClaimTemplate: {}}`, "neither emptyDir nor a size",
		withLogs+`podMetadata: {labels: {grafana-agent: a, team: b, operator.agent.grafana.com/type: logs}}`, "",
		`podMetadata: {labels: {app.kubernetes.io/name: b}, annotations: {kubectl.kubernetes.io/default-container: b}}`, "label with grafana-agent AND annotation",
	))
	RunCases(t, "grafana-agent/*", []Case{{Name: "defaults are opt-in", Input: agentBeside()(withMetrics)}})
	RunCases(t, "grafana-agent/write-defaults", []Case{{
		Name: "the three that pin nothing", Input: agentBeside()("metrics: {shards: 2}"), Want: []string{"metrics.replicas", "portName", "resources.requests"},
		Edits: []string{"{shards: 2}", "{shards: 2, replicas: 1}, portName: http-metrics, resources: {requests: {}}"},
	}})
}
