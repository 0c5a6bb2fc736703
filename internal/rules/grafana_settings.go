package rules

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

var agentSettings = &Rule{
	ID:      "grafana-agent/ignored-settings",
	Summary: "Warns of GrafanaAgent settings that the operator overrides or cannot use.",
	Reason: "The operator takes negative replicas as 0 and negative shards as 1, overwrites the Pod labels that it selects on, and ignores version when image is set. " +
		"A storage block with neither emptyDir nor a size becomes a claim that the API server refuses. None of this is written back or reported.",
	Upstream: grafanaUpstream,
	WayOut:   "Remove the setting, or give it a value that the operator uses.",
	kinds:    []schema.GroupKind{kindGrafanaAgent},
	apply:    checkAgentSettings,
}

func checkAgentSettings(c *Context) {
	spec := c.Get("spec")
	if replicas := spec.Get("metrics", "replicas"); isNegative(replicas) {
		c.Report(replicas, Warning("the operator takes negative replicas as 0, so no metrics are collected"))
	}
	if shards := spec.Get("metrics", "shards"); isNegative(shards) {
		c.Report(shards, Warning("the operator takes negative shards as 1"))
	}
	for _, pair := range [][2]string{{"image", "version"}, {"configReloaderImage", "configReloaderVersion"}} {
		image, version := spec.Get(pair[0]).Text(), spec.Get(pair[1])
		if image != "" && version.Text() != "" {
			c.Report(version, Warning("%s is ignored, because %s is set", pair[1], pair[0]))
		}
	}
	storage := spec.Get("storage")
	isUnused := !agentMetrics.isOn(c.Object) && (agentLogs.isOn(c.Object) || agentIntegrations.isOn(c.Object))
	if storage.IsSet() && !isUnused && len(fieldsAt(storage, "emptyDir", "volumeClaimTemplate.spec.resources.requests.storage")) == 0 {
		c.Report(storage, Warning("storage has neither emptyDir nor a size, so the operator asks for a claim that is refused").
			WayOut("Set storage.emptyDir, or storage.volumeClaimTemplate.spec.resources.requests.storage."))
	}
	c.checkAgentPodMetadata(spec.Get("podMetadata"))
}

func isNegative(f manifest.Field) bool {
	n, _ := f.Int()
	return n < 0
}

func (c *Context) checkAgentPodMetadata(metadata manifest.Field) {
	name := c.Object.Name()
	overwritten := map[string]string{
		"app.kubernetes.io/name": agentContainer, appInstanceLabel: name, appManagedByLabel: agentManager,
		"grafana-agent": name, "operator.agent.grafana.com/name": name,
	}
	var types []string
	for _, s := range []agentSubsystem{agentMetrics, agentLogs, agentIntegrations} {
		if s.isOn(c.Object) {
			types = append(types, s.key)
		}
	}
	if len(types) > 0 {
		overwritten["operator.agent.grafana.com/type"] = inWords(types)
	}
	if shards, _ := c.Get("spec", "metrics", "shards").Int(); shards > 1 {
		overwritten["operator.agent.grafana.com/shard"] = "each shard's number"
	} else if agentMetrics.isOn(c.Object) || agentIntegrations.isOn(c.Object) {
		overwritten["operator.agent.grafana.com/shard"] = "0"
	}
	for _, label := range metadata.Get("labels").Entries() {
		if value, isOverwritten := overwritten[label.Key()]; isOverwritten && label.Value != value {
			c.Report(label, Warning("the operator overwrites this label with %s", value))
		}
	}
	if chosen := metadata.Get("annotations", "kubectl.kubernetes.io/default-container"); chosen.IsSet() && chosen.Value != agentContainer {
		c.Report(chosen, Warning("the operator overwrites this annotation with %s", agentContainer))
	}
}

var agentDefaults = &Rule{
	ID:      "grafana-agent/write-defaults",
	Summary: "Writes the operator's defaults for metrics.replicas, portName and resources.requests into a GrafanaAgent.",
	Reason: "The operator applies these in memory and never stores them, so they cause no drift, and writing them only makes them visible to readers and policies. " +
		"Its other defaults are never written: an image would stay behind when the operator is upgraded.",
	Upstream: grafanaUpstream,
	WayOut:   "State the fields in the source, or leave this rule off.",
	OptIn:    true,
	kinds:    []schema.GroupKind{kindGrafanaAgent},
	apply: func(c *Context) {
		const message = "wrote the value that the operator assumes"
		if replicas := c.Get("spec", "metrics", "replicas"); !replicas.IsSet() && c.canSet(replicas) {
			c.Set(replicas, int64(1), Info(message))
		}
		if portName := c.Get("spec", "portName"); isBlankText(portName) && c.canSet(portName) {
			c.Set(portName, agentDefaultPort, Info(message))
		}
		if requests := c.Get("spec", "resources", "requests"); !requests.IsSet() && c.canSet(requests) {
			c.Set(requests, map[string]any{}, Info(message))
		}
	},
}
