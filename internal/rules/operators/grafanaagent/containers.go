package grafanaagent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

var agentContainers = &rule.Rule{
	ID:      "grafana-agent/containers",
	Summary: "A GrafanaAgent's containers, patches and portName must give valid Pods.",
	Reason: "An entry of containers named grafana-agent or config-reloader is merged into the operator's container, and the result can contradict itself: two probe handlers, " +
		"a variable with both value and valueFrom, or a privileged container that forbids escalation. Any other entry is a new container, and needs an image and a name of its own. " + agentOutage,
	Upstream: grafanaUpstream,
	Link:     grafanaSource + "static/operator/resources_pod_template.go",
	WayOut:   "Correct the field. To change a built-in container, name it grafana-agent or config-reloader.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{kindGrafanaAgent},
	Reads:    instanceKinds,
	Run: func(pass *rule.Pass) {
		spec := pass.Get("spec")
		reportPodViolations(pass, agentPods(pass), func(pod agentPod) []rule.Violation { return agentContainerViolations(spec, pod) })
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

func isAgentPatch(container manifest.Field) bool {
	name := container.Get("name").Text()
	return container.Path.Under("spec", "containers") && (name == agentContainer || name == reloaderContainer)
}

func agentContainerViolations(spec manifest.Field, pod agentPod) []rule.Violation {
	var violations []rule.Violation
	portName := cmp.Or(spec.Get("portName").Text(), agentDefaultPort)
	if causes := validation.IsValidPortName(portName); len(causes) > 0 {
		violations = append(violations, rule.Violation{At: spec.Get("portName"), Message: fmt.Sprintf("portName %q %s", portName, strings.Join(causes, " and "))})
	}
	names := newNameClaims("container name")
	names.reserve(agentContainer)
	names.reserve(reloaderContainer)
	for _, container := range spec.Select("containers[]", "initContainers[]") {
		name := container.Get("name")
		if isAgentPatch(container) {
			violations = append(violations, agentPatchViolations(container, pod, portName)...)
			continue
		}
		names.claim(name.Text(), name, container.Path.String())
		if name.Text() != "" && len(validation.IsDNS1123Label(name.Text())) > 0 {
			violations = append(violations, rule.Violation{At: name, Message: fmt.Sprintf("the container name %q is not a DNS label", name.Text())})
		}
		if image := container.Get("image"); image.IsBlankText() {
			violations = append(violations, rule.Violation{At: image, Message: fmt.Sprintf("the container %q is a new one, not a patch, and has no image", name.Text())})
		}
	}
	return append(violations, names.violations...)
}

// agentPatchViolations returns what is invalid once a patch is merged into a built-in container.
func agentPatchViolations(patch manifest.Field, pod agentPod, portName string) []rule.Violation {
	violations := agentEnvViolations(patch, pod)
	isAgent := patch.Get("name").Text() == agentContainer
	privileged, escalates := patch.Get("securityContext", "privileged"), patch.Get("securityContext", "allowPrivilegeEscalation")
	switch {
	case isAgent && escalates.Value == false && (privileged.IsTrue() || (pod.privileged && !privileged.IsSet())):
		violations = append(violations, rule.Violation{At: escalates, Message: "allowPrivilegeEscalation cannot be false in a privileged container, as the agent's is in a DaemonSet unless the patch says otherwise"})
	case !isAgent && privileged.IsTrue() && !escalates.IsTrue():
		violations = append(violations, rule.Violation{At: privileged, Message: "the operator sets allowPrivilegeEscalation to false here, which a privileged container cannot have"})
	}
	if !isAgent {
		return violations
	}
	for _, handler := range patch.Select("readinessProbe.exec", "readinessProbe.tcpSocket", "readinessProbe.grpc") {
		violations = append(violations, rule.Violation{At: handler, Message: fmt.Sprintf("the merged readinessProbe has both %s and the operator's httpGet", handler.Key())})
	}
	const agentPort = int64(8080)
	ports := patch.Get("ports").Items()
	renamed := slices.ContainsFunc(ports, func(port manifest.Field) bool {
		return port.Get("containerPort").Value == agentPort && cmp.Or(port.Get("name").Text(), portName) != portName
	})
	for _, port := range ports {
		if number, isInt := port.Get("containerPort").Int(); isInt && number != agentPort && port.Get("name").Text() == portName && !renamed {
			violations = append(violations, rule.Violation{At: port.Get("name"), Message: fmt.Sprintf("ports are merged by number, and the operator's port 8080 is also named %s", portName)})
		}
	}
	return violations
}

func agentEnvViolations(patch manifest.Field, pod agentPod) []rule.Violation {
	hasShards := pod.subsystem == agentMetrics || pod.subsystem == agentIntegrations
	hasHostname := pod.subsystem == agentLogs || pod.subsystem == agentIntegrations
	var violations []rule.Violation
	for _, variable := range patch.Get("env").Items() {
		name, source := variable.Get("name").Text(), variable.Get("valueFrom")
		switch {
		case name == "POD_NAME", name == "HOSTNAME" && hasHostname:
			if variable.Get("value").Text() != "" || len(source.Select("secretKeyRef", "configMapKeyRef", "resourceFieldRef")) > 0 {
				violations = append(violations, rule.Violation{At: variable, Message: fmt.Sprintf("the merged variable %s keeps the operator's valueFrom.fieldRef beside this value", name)})
			}
		case name == "AGENT_DEPLOY_MODE", name == "SHARD", name == "SHARDS" && hasShards:
			if source.IsSet() {
				violations = append(violations, rule.Violation{At: source, Message: fmt.Sprintf("the merged variable %s keeps the operator's value beside this valueFrom", name)})
			}
		}
	}
	return violations
}
