package grafanaagent

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var agentSettings = &rule.Rule{
	ID:      "grafana-agent/ignored-settings",
	Summary: "Warns of GrafanaAgent settings that the operator overrides or cannot use.",
	Reason: "The operator takes negative replicas as 0 and negative shards as 1, overwrites the Pod labels that it selects on, and " +
		"ignores version when image is set. A storage block with neither emptyDir nor a size becomes a claim that the API server refuses. None " +
		"of this is written back or reported.",
	Upstream: upstream,
	Link:     source + "static/operator/resources_pod_template.go",
	WayOut:   "Remove the setting, or give it a value that the operator uses.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{kindGrafanaAgent},
	Run:      checkSettings,
}

func checkSettings(pass *rule.Pass) {
	spec := pass.Get("spec")
	if replicas := spec.Get("metrics", "replicas"); isNegative(replicas) {
		pass.Report(replicas, rule.Warning("the operator takes negative replicas as 0, so no metrics are collected"))
	}
	if shards := spec.Get("metrics", "shards"); isNegative(shards) {
		pass.Report(shards, rule.Warning("the operator takes negative shards as 1"))
	}
	for _, pair := range [][2]string{{"image", "version"}, {"configReloaderImage", "configReloaderVersion"}} {
		image, version := spec.Get(pair[0]).Text(), spec.Get(pair[1])
		if image != "" && version.Text() != "" {
			pass.Report(version, rule.Warning("%s is ignored, because %s is set", pair[1], pair[0]))
		}
	}
	storage := spec.Get("storage")
	isUnused := !metrics.isOn(pass.Object) && (logs.isOn(pass.Object) || integrations.isOn(pass.Object))
	if storage.IsSet() && !isUnused && len(storage.Select("emptyDir", "volumeClaimTemplate.spec.resources.requests.storage")) == 0 {
		pass.Report(storage, rule.Warning("storage has neither emptyDir nor a size, so the operator asks for a claim that is refused").
			WayOut("Set storage.emptyDir, or storage.volumeClaimTemplate.spec.resources.requests.storage."))
	}
	checkPodMetadata(pass, spec.Get("podMetadata"))
}

func isNegative(f manifest.Field) bool {
	n, _ := f.Int()
	return n < 0
}

func checkPodMetadata(pass *rule.Pass, metadata manifest.Field) {
	name := pass.Object.Name()
	overwritten := map[string]string{
		"app.kubernetes.io/name": agentContainer, checks.InstanceLabel: name, checks.ManagedByLabel: operatorName,
		"grafana-agent": name, "operator.agent.grafana.com/name": name,
	}
	var types []string
	for _, s := range []subsystem{metrics, logs, integrations} {
		if s.isOn(pass.Object) {
			types = append(types, s.key)
		}
	}
	if len(types) > 0 {
		overwritten["operator.agent.grafana.com/type"] = rule.InWords(types)
	}
	if shards, _ := pass.Get("spec", "metrics", "shards").Int(); shards > 1 {
		overwritten["operator.agent.grafana.com/shard"] = "each shard's number"
	} else if metrics.isOn(pass.Object) || integrations.isOn(pass.Object) {
		overwritten["operator.agent.grafana.com/shard"] = "0"
	}
	for _, label := range metadata.Get("labels").Entries() {
		if value, isOverwritten := overwritten[label.Key()]; isOverwritten && label.Value != value {
			pass.Report(label, rule.Warning("the operator overwrites this label with %s", value))
		}
	}
	if chosen := metadata.Get("annotations", "kubectl.kubernetes.io/default-container"); chosen.IsSet() && chosen.Value != agentContainer {
		pass.Report(chosen, rule.Warning("the operator overwrites this annotation with %s", agentContainer))
	}
}

var agentDefaults = &rule.Rule{
	ID:      "grafana-agent/write-defaults",
	Summary: "Writes the operator's defaults for metrics.replicas, portName and resources.requests into a GrafanaAgent.",
	Reason: "The operator applies these in memory and never stores them, so they cause no drift, and writing them only makes them visible " +
		"to readers and policies. Its other defaults are never written: an image would stay behind when the operator is upgraded.",
	Upstream: upstream,
	Link:     source + "static/operator/resources_metrics.go",
	WayOut:   "State the fields in the source, or leave this rule off.",
	OptIn:    true,
	Phase:    rule.Adjust,
	Kinds:    []schema.GroupKind{kindGrafanaAgent},
	Run: func(pass *rule.Pass) {
		edit := rule.Edit{Finding: rule.Info("wrote the value that the operator assumes")}
		if replicas := pass.Get("spec", "metrics", "replicas"); !replicas.IsSet() && pass.Object.CanSet(replicas.Path) {
			pass.Set(replicas, int64(1), edit)
		}
		if portName := pass.Get("spec", "portName"); portName.IsBlankText() && pass.Object.CanSet(portName.Path) {
			pass.Set(portName, defaultPortName, edit)
		}
		if requests := pass.Get("spec", "resources", "requests"); !requests.IsSet() && pass.Object.CanSet(requests.Path) {
			pass.Set(requests, map[string]any{}, edit)
		}
	},
}

var agentNames = &rule.Rule{
	ID:      "grafana-agent/names",
	Summary: "The names that the operator derives from a GrafanaAgent's must be valid and free.",
	Reason: "The name goes into a Service, labels and volumes. With metrics it can have 54 characters, with integrations in a Deployment " +
		"39, and with either no dot. A leading digit gets the Service refused before Kubernetes 1.36. The operator also overwrites the Secrets " +
		"NAME-secrets and NAME-config, and those of its other workloads, whoever made them.",
	Upstream: upstream,
	Link:     source + "static/operator/resources_metrics.go",
	WayOut:   "Rename the GrafanaAgent, or the Secret.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{kindGrafanaAgent},
	Reads:    slices.Concat(instanceKinds, []schema.GroupKind{inventory.Secret}),
	Run: func(pass *rule.Pass) {
		if name := pass.Get("metadata", "name").Text(); name != "" {
			pods := agentPods(pass)
			checkName(pass, name, pods)
			checkSecretNames(pass, name, pods)
		}
	},
}

func checkName(pass *rule.Pass, name string, pods []agentPod) {
	at := pass.Get("metadata", "name")
	reported := len(pass.Object.Records)
	if metrics.isOn(pass.Object) && checks.CheckGeneratedServiceName(pass, "-operated") {
		return
	}
	reportPodViolations(pass, pods, func(pod agentPod) checks.Violations {
		var violations checks.Violations
		if pod.kind != "" && len(name) > validation.LabelValueMaxLength {
			violations.Add(at, "the name has %d characters, and the Pod labels that hold it may have 63", len(name))
			return violations
		}
		for _, mount := range pod.mounts {
			if strings.HasPrefix(mount.volume, name+"-") {
				violations = append(violations, volumeNameViolations(at, mount.volume)...)
			}
		}
		return violations
	})
	// The StatefulSet controller adds a hyphen and a hash of up to ten characters to make a label.
	const longestStatefulSet = 52
	tooLong := slices.IndexFunc(pods, func(pod agentPod) bool { return pod.subsystem == metrics && len(pod.name) > longestStatefulSet })
	if tooLong >= 0 && len(pass.Object.Records) == reported {
		pass.Report(at, rule.Warning("%s has a name of more than %d characters, "+
			"which leaves its Pods' controller-revision-hash label too little room", pods[tooLong], longestStatefulSet))
	}
}

func checkSecretNames(pass *rule.Pass, name string, pods []agentPod) {
	names := []string{name + "-secrets"}
	for _, pod := range pods {
		if pod.configSecret != "" && !slices.Contains(names, pod.configSecret) {
			names = append(names, pod.configSecret)
		}
	}
	for _, generated := range names {
		secret := pass.Objects.LookUp(inventory.Secret, pass.Object.LiveNamespace(), generated)
		if secret != nil && secret.Get("metadata", "labels", checks.ManagedByLabel).Text() != operatorName {
			pass.Report(pass.Get("metadata", "name"), rule.Error("the operator writes a Secret of its own over %s", secret.Ref()))
		}
	}
}
