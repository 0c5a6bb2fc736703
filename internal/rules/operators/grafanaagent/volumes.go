package grafanaagent

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

const agentOutage = "The operator has no webhook and no status, so this shows only in its log. When an update of its StatefulSet is refused, it deletes the running one and then fails to create the new one."

var agentVolumes = &rule.Rule{
	ID:      "grafana-agent/volumes",
	Summary: "The volumes and mounts of the Pods that a GrafanaAgent becomes must be valid together.",
	Reason: "The operator adds volumes of its own and one for each entry of secrets and configMaps, whose names it shortens and strips of dots, so two can collide. " +
		"A repeated volume name or mount path, or a mount with no volume, makes the Pod invalid. " + agentOutage,
	Upstream: grafanaUpstream,
	Link:     grafanaSource + "static/operator/resources_pod_template.go",
	WayOut:   "Rename or remove one of the two. A Secret whose name collides can be mounted through volumes and volumeMounts instead.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{kindGrafanaAgent, kindIntegration},
	Reads:    instanceKinds,
	Run: func(pass *rule.Pass) {
		if pass.Object.Kind().GroupKind() == kindIntegration {
			checkIntegrationVolumes(pass)
			return
		}
		pods := agentPods(pass)
		reportPodViolations(pass, pods, func(pod agentPod) []rule.Violation { return agentVolumeViolations(pass.Get("spec"), pod) })
		checkAgentMounts(pass, pods)
	},
}

// reportPodViolations reports each field once, with the first workload that it makes invalid.
func reportPodViolations(pass *rule.Pass, pods []agentPod, violationsOf func(agentPod) []rule.Violation) {
	reported := map[string]bool{}
	for _, pod := range pods {
		for _, f := range violationsOf(pod) {
			if where := f.At.Path.String(); !reported[where] {
				reported[where] = true
				pass.Report(f.At, rule.Error("%s%s", f.Message, pod.refused()))
			}
		}
	}
}

func (p agentPod) refused() string {
	if p.subsystem == agentMetrics {
		return fmt.Sprintf(", so %s is invalid, and the operator deletes the running one", p)
	}
	return fmt.Sprintf(", so %s is invalid", p)
}

// nameClaims notes who first took each name of one sort, and finds the faults of those that come later.
type nameClaims struct {
	sort       string
	owners     map[string]string
	violations []rule.Violation
}

func newNameClaims(sort string) *nameClaims {
	return &nameClaims{sort: sort, owners: map[string]string{}}
}

func (n *nameClaims) reserve(name string) { n.owners[name] = "the operator" }

func (n *nameClaims) claim(name string, at manifest.Field, claimant string) {
	if owner, taken := n.owners[name]; taken {
		n.violations = append(n.violations, rule.Violation{At: at, Message: fmt.Sprintf("%s and %s both take the %s %s", owner, claimant, n.sort, name)})
	} else if name != "" {
		n.owners[name] = claimant
	}
}

// claimEach claims the text of each field.
func (n *nameClaims) claimEach(fields []manifest.Field) {
	for _, f := range fields {
		n.claim(f.Text(), f, f.Path[:len(f.Path)-1].String())
	}
}

func agentVolumeViolations(spec manifest.Field, pod agentPod) []rule.Violation {
	volumes, paths := newNameClaims("volume name"), newNameClaims("mount path")
	for _, mount := range pod.mounts {
		if paths.reserve(mount.path); !mount.isClaim {
			volumes.reserve(mount.volume)
		}
	}
	for _, listed := range listedMounts(spec) {
		claimant := fmt.Sprintf("%s (%s)", listed.entry.Text(), listed.entry.Path)
		volumes.claim(listed.volume, listed.entry, claimant)
		paths.claim(listed.path, listed.entry, claimant)
	}
	names, mountPaths := spec.Select("volumes[].name"), spec.Select("volumeMounts[].mountPath")
	for _, name := range names {
		if integration := pod.integrations.volumes[name.Text()]; integration != nil {
			volumes.owners[name.Text()] = integration.Ref().String()
		}
	}
	for _, mountPath := range mountPaths {
		if integration := pod.integrations.paths[mountPath.Text()]; integration != nil {
			paths.owners[mountPath.Text()] = integration.Ref().String()
		}
	}
	volumes.claimEach(names)
	paths.claimEach(mountPaths)
	violations := slices.Concat(volumes.violations, paths.violations)
	for _, name := range append(names, spec.Select("storage.volumeClaimTemplate.metadata.name")...) {
		if isUsed := name.Path.Under("spec", "volumes") || pod.subsystem == agentMetrics; isUsed && name.Text() != "" {
			violations = append(violations, volumeNameViolations(name, name.Text())...)
		}
	}
	// A patch of a built-in container merges its mounts by path, so only other containers can repeat one.
	for _, container := range spec.Select("containers[]", "initContainers[]") {
		if !isAgentPatch(container) {
			own := newNameClaims("mount path")
			own.claimEach(container.Select("volumeMounts[].mountPath"))
			violations = append(violations, own.violations...)
		}
	}
	return violations
}

func volumeNameViolations(at manifest.Field, name string) []rule.Violation {
	switch {
	case len(name) > validation.DNS1123LabelMaxLength:
		return []rule.Violation{{At: at, Message: fmt.Sprintf("the volume name %s has %d characters, and may have 63", name, len(name))}}
	case len(validation.IsDNS1123Label(name)) > 0:
		return []rule.Violation{{At: at, Message: fmt.Sprintf("the volume name %s is not a DNS label (a-z, 0-9 and inner hyphens)", name)}}
	}
	return nil
}

func checkAgentMounts(pass *rule.Pass, pods []agentPod) {
	spec := pass.Get("spec")
	everywhere := map[string]bool{}
	for _, name := range spec.Select("volumes[].name") {
		everywhere[name.Text()] = true
	}
	for _, listed := range listedMounts(spec) {
		everywhere[listed.volume] = true
	}
	for _, mount := range spec.Select("volumeMounts[].name", "containers[].volumeMounts[].name", "initContainers[].volumeMounts[].name") {
		name := mount.Text()
		lacking := slices.DeleteFunc(slices.Clone(pods), func(pod agentPod) bool { return everywhere[name] || name == "" || pod.mayHaveVolume(name) })
		if len(lacking) == 0 {
			continue
		}
		if built := slices.IndexFunc(lacking, func(pod agentPod) bool { return pod.hasInstance }); built >= 0 || len(lacking) == len(pods) {
			pass.Report(mount, rule.Error("there is no volume %s to mount%s", name, lacking[max(built, 0)].refused()).WayOut("Add the volume under spec.volumes, or correct the name."))
		} else {
			pass.Report(mount, rule.Warning("only some of the agent's Pods have the volume %s, and %s is invalid once an instance is selected for it", name, lacking[0]).
				WayOut("Mount only volumes that every Pod has, or use one GrafanaAgent for each subsystem."))
		}
	}
}

func (p agentPod) mayHaveVolume(name string) bool {
	switch {
	case slices.ContainsFunc(p.mounts, func(m agentMount) bool { return m.volume == name }):
		return true
	case p.kind == "":
		return strings.HasSuffix(name, "-wal") || slices.Contains([]string{"data", "varlog", "dockerlogs"}, name)
	}
	// An Integration outside the input may bring any NAMESPACE-INTEGRATION-VOLUME.
	return p.subsystem == agentIntegrations && strings.Count(name, "-") >= 2
}

func checkIntegrationVolumes(pass *rule.Pass) {
	const consequence = ", so the workload of an agent that selects this Integration is invalid"
	declared := map[string]bool{}
	for _, name := range pass.Get("spec").Select("volumes[].name") {
		if declared[name.Text()] = true; name.Text() != "" {
			for _, f := range volumeNameViolations(name, integrationVolumeName(pass, pass.Object, name.Text())) {
				pass.Report(f.At, rule.Error("%s"+consequence, f.Message).WayOut("The name is NAMESPACE-INTEGRATION-VOLUME: shorten its parts, and leave out dots."))
			}
		}
	}
	for _, mount := range pass.Get("spec").Select("volumeMounts[].name") {
		if mount.Text() != "" && !declared[mount.Text()] {
			pass.Report(mount, rule.Error("the Integration has no volume %s to mount"+consequence, mount.Text()).WayOut("Add the volume under this Integration's spec.volumes."))
		}
	}
}
