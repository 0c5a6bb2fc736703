package grafanaagent

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var agentContainers = &rule.Rule{
	ID:      "grafana-agent/containers",
	Summary: "A GrafanaAgent's containers, patches and portName must give valid Pods.",
	Reason: "An entry of containers named grafana-agent or config-reloader is merged into the operator's container, and the result can " +
		"contradict itself: two probe handlers, a variable with both value and valueFrom, or a privileged container that forbids escalation. " +
		"Any other entry is a new container, and needs an image and a name of its own. " + outageNote,
	Upstream: upstream,
	Link:     source + "static/operator/resources_pod_template.go",
	WayOut:   "Correct the field. To change a built-in container, name it grafana-agent or config-reloader.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{kindGrafanaAgent},
	Reads:    instanceKinds,
	Run: func(pass *rule.Pass) {
		spec := pass.Get("spec")
		reportPodViolations(pass, agentPods(pass), func(pod agentPod) checks.Violations { return containerViolations(spec, pod) })
		for _, container := range spec.Get("containers").Items() {
			args := container.Get("args")
			keepsConfig := slices.ContainsFunc(args.Texts(), func(arg string) bool { return strings.Contains(arg, "-config.file") })
			if container.Get("name").Text() == agentContainer && args.Len() > 0 && !keepsConfig && !container.Get("command").IsSet() {
				pass.Report(args, rule.Warning("args replaces the operator's whole list, and without -config.file the agent does not start").
					WayOut("Repeat the operator's arguments, starting with -config.file=%s/config/agent.yml.", agentHome))
			}
		}
	},
}

func isPatch(container manifest.Field) bool {
	name := container.Get("name").Text()
	return container.Path.Under("spec", "containers") && (name == agentContainer || name == reloaderContainer)
}

func containerViolations(spec manifest.Field, pod agentPod) checks.Violations {
	var violations checks.Violations
	portName := cmp.Or(spec.Get("portName").Text(), defaultPortName)
	if causes := validation.IsValidPortName(portName); len(causes) > 0 {
		violations.Add(spec.Get("portName"), "portName %q %s", portName, strings.Join(causes, " and "))
	}
	names := newUniqueNames("container name")
	names.reserve(agentContainer)
	names.reserve(reloaderContainer)
	for _, container := range spec.Select("containers[]", "initContainers[]") {
		name := container.Get("name")
		if isPatch(container) {
			violations = append(violations, patchViolations(container, pod, portName)...)
			continue
		}
		names.add(name.Text(), name, container.Path.String())
		if name.Text() != "" && len(validation.IsDNS1123Label(name.Text())) > 0 {
			violations.Add(name, "the container name %q is not a DNS label", name.Text())
		}
		if image := container.Get("image"); image.IsBlankText() {
			violations.Add(image, "the container %q is a new one, not a patch, and has no image", name.Text())
		}
	}
	return append(violations, names.violations...)
}

// patchViolations returns what is invalid once a patch is merged into a built-in container.
func patchViolations(patch manifest.Field, pod agentPod, portName string) checks.Violations {
	violations := envViolations(patch, pod)
	isAgent := patch.Get("name").Text() == agentContainer
	privileged, escalates := patch.Get("securityContext", "privileged"), patch.Get("securityContext", "allowPrivilegeEscalation")
	isPrivileged := privileged.IsTrue() || (pod.privileged && !privileged.IsSet())
	switch {
	case isAgent && isPrivileged && escalates.Value == false:
		violations.Add(escalates,
			"allowPrivilegeEscalation cannot be false in a privileged container, as the agent's is in a DaemonSet unless the patch says otherwise")
	case !isAgent && privileged.IsTrue() && !escalates.IsTrue():
		violations.Add(privileged, "the operator sets allowPrivilegeEscalation to false here, which a privileged container cannot have")
	}
	if !isAgent {
		return violations
	}
	for _, handler := range patch.Select("readinessProbe.exec", "readinessProbe.tcpSocket", "readinessProbe.grpc") {
		violations.Add(handler, "the merged readinessProbe has both %s and the operator's httpGet", handler.Key())
	}
	const agentPort = int64(8080)
	ports := patch.Get("ports").Items()
	renamed := slices.ContainsFunc(ports, func(port manifest.Field) bool {
		return port.Get("containerPort").Value == agentPort && cmp.Or(port.Get("name").Text(), portName) != portName
	})
	for _, port := range ports {
		number, isInt := port.Get("containerPort").Int()
		if isInt && number != agentPort && port.Get("name").Text() == portName && !renamed {
			violations.Add(port.Get("name"), "ports are merged by number, and the operator's port 8080 is also named %s", portName)
		}
	}
	return violations
}

func envViolations(patch manifest.Field, pod agentPod) checks.Violations {
	hasShards := pod.subsystem == metrics || pod.subsystem == integrations
	hasHostname := pod.subsystem == logs || pod.subsystem == integrations
	var violations checks.Violations
	for _, variable := range patch.Get("env").Items() {
		name, valueFrom := variable.Get("name").Text(), variable.Get("valueFrom")
		switch {
		case name == "POD_NAME", name == "HOSTNAME" && hasHostname:
			if variable.Get("value").Text() != "" || len(valueFrom.Select("secretKeyRef", "configMapKeyRef", "resourceFieldRef")) > 0 {
				violations.Add(variable, "the merged variable %s keeps the operator's valueFrom.fieldRef beside this value", name)
			}
		case name == "AGENT_DEPLOY_MODE", name == "SHARD", name == "SHARDS" && hasShards:
			if valueFrom.IsSet() {
				violations.Add(valueFrom, "the merged variable %s keeps the operator's value beside this valueFrom", name)
			}
		}
	}
	return violations
}
