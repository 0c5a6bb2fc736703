package grafanaagent

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

const outageNote = "The operator has no webhook and no status, so this shows only in its log. " +
	"When an update of its StatefulSet is refused, it deletes the running one and then fails to create the new one."

var agentVolumes = &rule.Rule{
	ID:      "grafana-agent/volumes",
	Summary: "The volumes and mounts of the Pods that a GrafanaAgent becomes must be valid together.",
	Reason: "The operator adds volumes of its own and one for each entry of secrets and configMaps, whose names it shortens and strips of " +
		"dots, so two can collide. A repeated volume name or mount path, or a mount with no volume, makes the Pod invalid. " + outageNote,
	Upstream: upstream,
	Link:     source + "static/operator/resources_pod_template.go",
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
		reportPodViolations(pass, pods, func(pod agentPod) checks.Violations { return volumeViolations(pass.Get("spec"), pod) })
		checkMounts(pass, pods)
	},
}

// reportPodViolations reports each field once, with the first workload that it makes invalid.
func reportPodViolations(pass *rule.Pass, pods []agentPod, violationsOf func(agentPod) checks.Violations) {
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
	if p.subsystem == metrics {
		return fmt.Sprintf(", so %s is invalid, and the operator deletes the running one", p)
	}
	return fmt.Sprintf(", so %s is invalid", p)
}

// uniqueNames finds duplicates among the volume names, mount paths or container names of a Pod.
type uniqueNames struct {
	// what is the sort of name, for messages.
	what       string
	owners     map[string]string
	violations checks.Violations
}

func newUniqueNames(what string) *uniqueNames {
	return &uniqueNames{what: what, owners: map[string]string{}}
}

func (n *uniqueNames) reserve(name string) { n.owners[name] = "the operator" }

func (n *uniqueNames) add(name string, at manifest.Field, user string) {
	if owner, taken := n.owners[name]; taken {
		n.violations.Add(at, "%s and %s both take the %s %s", owner, user, n.what, name)
	} else if name != "" {
		n.owners[name] = user
	}
}

// addFields adds the text of each field. integrations has the names that Integrations have taken already.
func (n *uniqueNames) addFields(fields []manifest.Field, integrations map[string]*manifest.Object) {
	for _, f := range fields {
		if integration := integrations[f.Text()]; integration != nil {
			n.owners[f.Text()] = integration.Ref().String()
		}
		n.add(f.Text(), f, f.Path[:len(f.Path)-1].String())
	}
}

func volumeViolations(spec manifest.Field, pod agentPod) checks.Violations {
	volumes, paths := newUniqueNames("volume name"), newUniqueNames("mount path")
	for _, mount := range pod.mounts {
		paths.reserve(mount.path)
		if !mount.isClaim {
			volumes.reserve(mount.volume)
		}
	}
	for _, listed := range listedMounts(spec) {
		user := fmt.Sprintf("%s (%s)", listed.entry.Text(), listed.entry.Path)
		volumes.add(listed.volume, listed.entry, user)
		paths.add(listed.path, listed.entry, user)
	}
	names := spec.Select("volumes[].name")
	volumes.addFields(names, pod.integrations.volumes)
	paths.addFields(spec.Select("volumeMounts[].mountPath"), pod.integrations.paths)
	violations := slices.Concat(volumes.violations, paths.violations)
	for _, name := range append(names, spec.Select("storage.volumeClaimTemplate.metadata.name")...) {
		isUsed := name.Path.Under("spec", "volumes") || pod.subsystem == metrics
		if isUsed && name.Text() != "" {
			violations = append(violations, volumeNameViolations(name, name.Text())...)
		}
	}
	// A patch of a built-in container merges its mounts by path, so only other containers can repeat one.
	for _, container := range spec.Select("containers[]", "initContainers[]") {
		if !isPatch(container) {
			own := newUniqueNames("mount path")
			own.addFields(container.Select("volumeMounts[].mountPath"), nil)
			violations = append(violations, own.violations...)
		}
	}
	return violations
}

func volumeNameViolations(at manifest.Field, name string) (violations checks.Violations) {
	if len(name) > validation.DNS1123LabelMaxLength {
		violations.Add(at, "the volume name %s has %d characters, and may have 63", name, len(name))
	} else if len(validation.IsDNS1123Label(name)) > 0 {
		violations.Add(at, "the volume name %s is not a DNS label (a-z, 0-9 and inner hyphens)", name)
	}
	return violations
}

func checkMounts(pass *rule.Pass, pods []agentPod) {
	spec := pass.Get("spec")
	inEveryPod := sets.New(checks.Texts(spec.Select("volumes[].name"))...)
	for _, listed := range listedMounts(spec) {
		inEveryPod.Insert(listed.volume)
	}
	for _, mount := range spec.Select("volumeMounts[].name", "containers[].volumeMounts[].name", "initContainers[].volumeMounts[].name") {
		name := mount.Text()
		lacking := slices.DeleteFunc(slices.Clone(pods), func(pod agentPod) bool { return pod.mayHaveVolume(name) })
		built := slices.IndexFunc(lacking, func(pod agentPod) bool { return pod.hasInstance })
		switch {
		case name == "" || inEveryPod.Has(name) || len(lacking) == 0:
		case built >= 0 || len(lacking) == len(pods):
			pass.Report(mount, rule.Error("there is no volume %s to mount%s", name, lacking[max(built, 0)].refused()).
				WayOut("Add the volume under spec.volumes, or correct the name."))
		default:
			pass.Report(mount, rule.Warning("only some of the agent's Pods have the volume %s, "+
				"and %s is invalid once an instance is selected for it", name, lacking[0]).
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
	return p.subsystem == integrations && strings.Count(name, "-") >= 2
}

func checkIntegrationVolumes(pass *rule.Pass) {
	const consequence = ", so the workload of an agent that selects this Integration is invalid"
	names := pass.Get("spec").Select("volumes[].name")
	for _, name := range names {
		violations := volumeNameViolations(name, integrationVolumeName(pass.Object, name.Text()))
		if name.Text() != "" && len(violations) > 0 {
			pass.Report(name, rule.Error("%s"+consequence, violations[0].Message).
				WayOut("The name is NAMESPACE-INTEGRATION-VOLUME: shorten its parts, and leave out dots."))
		}
	}
	declared := sets.New(checks.Texts(names)...)
	for _, mount := range pass.Get("spec").Select("volumeMounts[].name") {
		if mount.Text() != "" && !declared.Has(mount.Text()) {
			pass.Report(mount, rule.Error("the Integration has no volume %s to mount"+consequence, mount.Text()).
				WayOut("Add the volume under this Integration's spec.volumes."))
		}
	}
}
