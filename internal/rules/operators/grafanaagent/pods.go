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
	grafanaUpstream = "Grafana Agent operator 0.44.8"

	agentContainer    = "grafana-agent"
	reloaderContainer = "config-reloader"
	agentDefaultPort  = "http-metrics"
	agentHome         = "/var/lib/grafana-agent"
	agentDataPath     = agentHome + "/data"
)

// agentSubsystem is one of the three things that a GrafanaAgent can run.
type agentSubsystem struct {
	// key is its field under spec, which holds the two selectors.
	key, selector, namespaceSelector string
	instances                        schema.GroupKind
	// destination is the field, in the agent and in an instance, that says where data goes.
	destination string
}

var (
	agentMetrics      = agentSubsystem{"metrics", "instanceSelector", "instanceNamespaceSelector", kindMetricsInstance, "remoteWrite"}
	agentLogs         = agentSubsystem{"logs", "instanceSelector", "instanceNamespaceSelector", kindLogsInstance, "clients"}
	agentIntegrations = agentSubsystem{"integrations", "selector", "namespaceSelector", kindIntegration, ""}
)

func (s agentSubsystem) isOn(agent *manifest.Object) bool {
	return agent.Get("spec", s.key, s.selector).IsSet()
}

func instanceSelector(pass *rule.Pass, agent *manifest.Object, s agentSubsystem) (inventory.ChildSelector, bool) {
	return inventory.ChildSelectorAt(agent.Get("spec", s.key, s.selector), agent.Get("spec", s.key, s.namespaceSelector), agent.LiveNamespace())
}

// agentPod is what the operator puts into the Pods of one workload, before the GrafanaAgent's own lists.
type agentPod struct {
	subsystem agentSubsystem
	// kind and name are the workload's. They are empty for the parts that every Pod has.
	kind, name   string
	configSecret string
	privileged   bool
	// hasInstance says that the input holds an instance for it, so it is certain to be built.
	hasInstance bool
	mounts      []agentMount
	// integrations are what the selected Integrations add.
	integrations integrationVolumes
}

// agentMount is a volume and the place where both built-in containers mount it.
type agentMount struct {
	volume, path string
	// isClaim marks a volume that the StatefulSet adds, and that takes the place of any other of its name.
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
	if agentMetrics.isOn(pass.Object) {
		pods = append(pods, metricsPod(pass, name))
		if shards, _ := pass.Get("spec", "metrics", "shards").Int(); shards > 1 {
			pods = append(pods, metricsPod(pass, fmt.Sprintf("%s-shard-%d", name, shards-1)))
		}
	}
	hostLogs := []agentMount{{volume: "varlog", path: "/var/log"}, {volume: "dockerlogs", path: "/var/lib/docker/containers"}}
	if agentLogs.isOn(pass.Object) {
		pods = append(pods, agentPod{
			subsystem: agentLogs, kind: "DaemonSet", name: name + "-logs", configSecret: name + "-logs-config", privileged: true,
			hasInstance: hasInstance(pass, agentLogs), mounts: append([]agentMount{{volume: "data", path: agentDataPath}}, hostLogs...),
		})
	}
	if agentIntegrations.isOn(pass.Object) {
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
		path:    agentDataPath,
		isClaim: storage.IsSet() && !storage.Get("emptyDir").IsSet(),
	}
	return agentPod{
		subsystem: agentMetrics, kind: "StatefulSet", name: name, configSecret: pass.Object.Name() + "-config",
		hasInstance: hasInstance(pass, agentMetrics), mounts: []agentMount{log},
	}
}

func hasInstance(pass *rule.Pass, s agentSubsystem) bool {
	selector, selects := instanceSelector(pass, pass.Object, s)
	return selects && inventory.Memo(pass.Objects, [2]string{s.key, selector.String()}, func() bool {
		for _, answer := range pass.Objects.Children(selector, s.instances) {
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
	if selector, selects := instanceSelector(pass, pass.Object, agentIntegrations); selects {
		byAllNodes = inventory.Memo(pass.Objects, selector.String(), func() map[bool]integrationVolumes { return volumesOfIntegrations(pass, selector) })
	}
	var pods []agentPod
	for _, allNodes := range []bool{false, true} {
		added, hasInstance := byAllNodes[allNodes]
		if !hasInstance && len(byAllNodes) > 0 {
			continue
		}
		pod := agentPod{subsystem: agentIntegrations, kind: "Deployment", name: pass.Object.Name() + "-integrations-deploy", hasInstance: hasInstance, integrations: added}
		if allNodes {
			pod.kind, pod.name, pod.privileged = "DaemonSet", pass.Object.Name()+"-integrations-ds", true
		}
		pod.configSecret = pod.name + "-config"
		for _, mount := range append([]agentMount{{volume: pod.name + "-wal", path: agentDataPath}}, hostLogs...) {
			// The operator leaves out a volume of its own where an Integration mounts one.
			if added.paths[mount.path] == nil {
				pod.mounts = append(pod.mounts, mount)
			}
		}
		if added.readSecrets {
			pod.mounts = append(pod.mounts, agentMount{volume: pass.Object.Name() + "-integrations-secrets", path: "/etc/grafana-agent/integrations"})
		}
		pods = append(pods, pod)
	}
	return pods
}

func volumesOfIntegrations(pass *rule.Pass, selector inventory.ChildSelector) map[bool]integrationVolumes {
	byAllNodes := map[bool]integrationVolumes{}
	for integration, answer := range pass.Objects.Children(selector, kindIntegration) {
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
			added.volumes[integrationVolumeName(pass, integration, name.Text())] = integration
		}
		for _, mountPath := range spec.Select("volumeMounts[].mountPath") {
			added.paths[mountPath.Text()] = integration
		}
		added.readSecrets = added.readSecrets || spec.Get("secrets").Len()+spec.Get("configMaps").Len() > 0
		byAllNodes[allNodes] = added
	}
	return byAllNodes
}

// integrationVolumeName stands in the shortest namespace for one that is not known.
func integrationVolumeName(pass *rule.Pass, integration *manifest.Object, volume string) string {
	return cmp.Or(integration.LiveNamespace(), "n") + "-" + integration.Name() + "-" + volume
}

// listedMount is the mount that an entry of spec.secrets or spec.configMaps becomes.
type listedMount struct {
	agentMount
	entry manifest.Field
}

func listedMounts(spec manifest.Field) []listedMount {
	var mounts []listedMount
	for _, list := range []struct{ key, prefix, folder string }{{"secrets", "secret-", "extra-secrets"}, {"configMaps", "configmap-", "extra-configmaps"}} {
		for _, entry := range spec.Get(list.key).Items() {
			if entry.Text() != "" {
				mount := agentMount{volume: sanitizeAgentVolume(list.prefix + entry.Text()), path: path.Join(agentHome, list.folder, entry.Text())}
				mounts = append(mounts, listedMount{mount, entry})
			}
		}
	}
	return mounts
}

// sanitizeAgentVolume turns each run of other characters into one hyphen. It adds no hash, so names can collide.
func sanitizeAgentVolume(name string) string {
	name = strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r != '-' && !checks.IsAlphanumeric(r) }), "-")
	return strings.Trim(name[:min(len(name), validation.DNS1123LabelMaxLength)], "-")
}
