package grafanaagent

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

const (
	agentContainer    = "grafana-agent"
	reloaderContainer = "config-reloader"
	defaultPortName   = "http-metrics"
	agentHome         = "/var/lib/grafana-agent"
	dataPath          = agentHome + "/data"
)

// subsystem is one of the three things that a GrafanaAgent can run.
type subsystem struct {
	// key is its field under spec, which holds the two selectors.
	key, selector, namespaceSelector string
	instances                        schema.GroupKind
	// destination is the field, in the agent and in an instance, that says where data goes.
	destination string
}

var (
	metrics      = subsystem{"metrics", "instanceSelector", "instanceNamespaceSelector", kindMetricsInstance, "remoteWrite"}
	logs         = subsystem{"logs", "instanceSelector", "instanceNamespaceSelector", kindLogsInstance, "clients"}
	integrations = subsystem{"integrations", "selector", "namespaceSelector", kindIntegration, ""}
)

func (s subsystem) isOn(agent *manifest.Object) bool {
	return agent.Get("spec", s.key, s.selector).IsSet()
}

func instanceSelector(agent *manifest.Object, s subsystem) (inventory.ScopedSelector, bool) {
	settings := agent.Get("spec", s.key)
	return inventory.ScopedSelectorAt(settings.Get(s.selector), settings.Get(s.namespaceSelector), agent.LiveNamespace())
}

// agentPod is what the operator puts into the Pods of one workload, before it adds the GrafanaAgent's own volumes and containers.
type agentPod struct {
	subsystem subsystem
	// kind and name are the workload's. They are empty if the agent has no workload yet, and the agentPod has what any would have.
	kind, name   string
	configSecret string
	privileged   bool
	// hasInstance says that the agent selects an instance of the input, so the workload is certain to be built.
	hasInstance bool
	mounts      []agentMount
	// integrations are what the selected Integrations add.
	integrations integrationVolumes
}

// agentMount is a volume and the place where both built-in containers mount it.
type agentMount struct {
	volume, path string
	// isClaim marks a volumeClaimTemplate, which replaces any other volume of its name and so cannot collide.
	isClaim bool
}

func (p agentPod) String() string {
	if p.kind == "" {
		return "any workload"
	}
	return p.kind + " " + p.name
}

// agentPods works out the workloads that the operator builds for the object. With no selector, it gives what all would have.
func agentPods(pass *rule.Pass) []agentPod {
	var pods []agentPod
	name := pass.Object.Name()
	if metrics.isOn(pass.Object) {
		pods = append(pods, metricsPod(pass, name))
		if shards, _ := pass.Get("spec", "metrics", "shards").Int(); shards > 1 {
			pods = append(pods, metricsPod(pass, fmt.Sprintf("%s-shard-%d", name, shards-1)))
		}
	}
	hostLogs := []agentMount{{volume: "varlog", path: "/var/log"}, {volume: "dockerlogs", path: "/var/lib/docker/containers"}}
	if logs.isOn(pass.Object) {
		pods = append(pods, agentPod{
			subsystem: logs, kind: "DaemonSet", name: name + "-logs", configSecret: name + "-logs-config", privileged: true,
			hasInstance: hasInstance(pass, logs), mounts: append([]agentMount{{volume: "data", path: dataPath}}, hostLogs...),
		})
	}
	if integrations.isOn(pass.Object) {
		pods = append(pods, integrationPods(pass, hostLogs)...)
	}
	if len(pods) == 0 {
		pods = []agentPod{{}}
	}
	for i := range pods {
		pods[i].mounts = append(pods[i].mounts,
			agentMount{volume: "config", path: agentHome + "/config-in"},
			agentMount{volume: "config-out", path: agentHome + "/config"},
			agentMount{volume: "secrets", path: agentHome + "/secrets"})
	}
	return pods
}

func metricsPod(pass *rule.Pass, name string) agentPod {
	storage := pass.Get("spec", "storage")
	log := agentMount{
		volume:  cmp.Or(storage.Get("volumeClaimTemplate", "metadata", "name").Text(), name+"-wal"),
		path:    dataPath,
		isClaim: storage.IsSet() && !storage.Get("emptyDir").IsSet(),
	}
	return agentPod{
		subsystem: metrics, kind: "StatefulSet", name: name, configSecret: pass.Object.Name() + "-config",
		hasInstance: hasInstance(pass, metrics), mounts: []agentMount{log},
	}
}

func hasInstance(pass *rule.Pass, s subsystem) bool {
	selector, selects := instanceSelector(pass.Object, s)
	return selects && inventory.Memo(pass.Objects, [2]string{s.key, selector.String()}, func() bool {
		for _, answer := range pass.Objects.SelectedBy(selector, s.instances) {
			if answer == inventory.Certainly {
				return true
			}
		}
		return false
	})
}

// integrationVolumes are the volumes and mount paths that Integrations bring, each with its Integration.
type integrationVolumes struct {
	volumes, paths map[string]*manifest.Object
	readSecrets    bool
}

func integrationPods(pass *rule.Pass, hostLogs []agentMount) []agentPod {
	var byAllNodes map[bool]integrationVolumes
	if selector, selects := instanceSelector(pass.Object, integrations); selects {
		byAllNodes = inventory.Memo(pass.Objects, selector.String(), func() map[bool]integrationVolumes {
			return volumesOfIntegrations(pass, selector)
		})
	}
	var pods []agentPod
	prefix := pass.Object.Name() + "-integrations"
	for _, allNodes := range []bool{false, true} {
		added, hasInstance := byAllNodes[allNodes]
		if !hasInstance && len(byAllNodes) > 0 {
			continue
		}
		pod := agentPod{subsystem: integrations, kind: "Deployment", name: prefix + "-deploy",
			privileged: allNodes, hasInstance: hasInstance, integrations: added}
		if allNodes {
			pod.kind, pod.name = "DaemonSet", prefix+"-ds"
		}
		pod.configSecret = pod.name + "-config"
		for _, mount := range append([]agentMount{{volume: pod.name + "-wal", path: dataPath}}, hostLogs...) {
			// The operator leaves out a volume of its own where an Integration mounts one.
			if added.paths[mount.path] == nil {
				pod.mounts = append(pod.mounts, mount)
			}
		}
		if added.readSecrets {
			pod.mounts = append(pod.mounts, agentMount{volume: prefix + "-secrets", path: "/etc/grafana-agent/integrations"})
		}
		pods = append(pods, pod)
	}
	return pods
}

func volumesOfIntegrations(pass *rule.Pass, selector inventory.ScopedSelector) map[bool]integrationVolumes {
	byAllNodes := map[bool]integrationVolumes{}
	for integration, answer := range pass.Objects.SelectedBy(selector, kindIntegration) {
		if answer != inventory.Certainly {
			continue
		}
		spec := integration.Get("spec")
		allNodes := spec.Get("type", "allNodes").IsTrue()
		added, started := byAllNodes[allNodes]
		if !started {
			added = integrationVolumes{volumes: map[string]*manifest.Object{}, paths: map[string]*manifest.Object{}}
		}
		for _, name := range spec.Select("volumes[].name") {
			added.volumes[integrationVolumeName(integration, name.Text())] = integration
		}
		for _, mountPath := range spec.Select("volumeMounts[].mountPath") {
			added.paths[mountPath.Text()] = integration
		}
		added.readSecrets = added.readSecrets || spec.Get("secrets").Len()+spec.Get("configMaps").Len() > 0
		byAllNodes[allNodes] = added
	}
	return byAllNodes
}

// integrationVolumeName returns the name that the operator gives an Integration's volume.
// If the namespace is not known it assumes the shortest, so that a name is never wrongly found too long.
func integrationVolumeName(integration *manifest.Object, volume string) string {
	return cmp.Or(integration.LiveNamespace(), "n") + "-" + integration.Name() + "-" + volume
}

// listedMount is the mount that an entry of spec.secrets or spec.configMaps becomes.
type listedMount struct {
	agentMount
	entry manifest.Field
}

func listedMounts(spec manifest.Field) []listedMount {
	var mounts []listedMount
	add := func(key, prefix, folder string) {
		for _, entry := range spec.Get(key).Items() {
			if name := entry.Text(); name != "" {
				mount := agentMount{volume: sanitizeVolumeName(prefix + name), path: path.Join(agentHome, folder, name)}
				mounts = append(mounts, listedMount{mount, entry})
			}
		}
	}
	add("secrets", "secret-", "extra-secrets")
	add("configMaps", "configmap-", "extra-configmaps")
	return mounts
}

// sanitizeVolumeName turns each run of invalid characters into a hyphen, as the operator does. It adds no hash, so names can collide.
func sanitizeVolumeName(name string) string {
	isInvalid := func(r rune) bool { return r != '-' && !checks.IsAlphanumeric(r) }
	name = strings.Join(strings.FieldsFunc(strings.ToLower(name), isInvalid), "-")
	return strings.Trim(name[:min(len(name), validation.DNS1123LabelMaxLength)], "-")
}
