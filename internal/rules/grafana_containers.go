package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/manifest"
)

var agentContainers = &Rule{
	ID:      "grafana-agent/containers",
	Summary: "A GrafanaAgent's containers, patches and portName must give valid Pods.",
	Reason: "An entry of containers named grafana-agent or config-reloader is merged into the operator's container, and the result can contradict itself: two probe handlers, " +
		"a variable with both value and valueFrom, or a privileged container that forbids escalation. Any other entry is a new container, and needs an image and a name of its own. " + agentOutage,
	Upstream: grafanaUpstream,
	WayOut:   "Correct the field. To change a built-in container, name it grafana-agent or config-reloader.",
	kinds:    []schema.GroupKind{kindGrafanaAgent},
	related:  true,
	apply: func(c *Context) {
		spec := c.Get("spec")
		c.reportPodFaults(c.agentPods(), func(pod agentPod) []fault { return agentContainerFaults(spec, pod) })
		for _, container := range spec.Get("containers").Items() {
			args := container.Get("args")
			keepsConfig := slices.ContainsFunc(args.Texts(), func(arg string) bool { return strings.Contains(arg, "-config.file") })
			if container.Get("name").Text() == agentContainer && args.Len() > 0 && !keepsConfig && !container.Get("command").IsSet() {
				c.Report(args, Warning("args replaces the operator's whole list, and without -config.file the agent does not start").
					WayOut("Repeat the operator's arguments, starting with -config.file=%s/config/agent.yml.", agentHome))
			}
		}
	},
}

func isAgentPatch(container manifest.Field) bool {
	name := container.Get("name").Text()
	return container.Path.Under("spec", "containers") && (name == agentContainer || name == reloaderContainer)
}

func agentContainerFaults(spec manifest.Field, pod agentPod) []fault {
	var faults []fault
	portName := cmp.Or(spec.Get("portName").Text(), agentDefaultPort)
	if causes := validation.IsValidPortName(portName); len(causes) > 0 {
		faults = append(faults, fault{spec.Get("portName"), fmt.Sprintf("portName %q %s", portName, strings.Join(causes, " and "))})
	}
	names := newNameClaims("container name")
	names.reserve(agentContainer)
	names.reserve(reloaderContainer)
	for _, container := range fieldsAt(spec, "containers[]", "initContainers[]") {
		name := container.Get("name")
		if isAgentPatch(container) {
			faults = append(faults, agentPatchFaults(container, pod, portName)...)
			continue
		}
		names.claim(name.Text(), name, container.Path.String())
		if name.Text() != "" && len(validation.IsDNS1123Label(name.Text())) > 0 {
			faults = append(faults, fault{name, fmt.Sprintf("the container name %q is not a DNS label", name.Text())})
		}
		if image := container.Get("image"); isBlankText(image) {
			faults = append(faults, fault{image, fmt.Sprintf("the container %q is a new one, not a patch, and has no image", name.Text())})
		}
	}
	return append(faults, names.faults...)
}

// agentPatchFaults returns what is invalid once a patch is merged into a built-in container.
func agentPatchFaults(patch manifest.Field, pod agentPod, portName string) []fault {
	faults := agentEnvFaults(patch, pod)
	isAgent := patch.Get("name").Text() == agentContainer
	privileged, escalates := patch.Get("securityContext", "privileged"), patch.Get("securityContext", "allowPrivilegeEscalation")
	switch {
	case isAgent && escalates.Value == false && (privileged.IsTrue() || (pod.privileged && !privileged.IsSet())):
		faults = append(faults, fault{escalates, "allowPrivilegeEscalation cannot be false in a privileged container, as the agent's is in a DaemonSet unless the patch says otherwise"})
	case !isAgent && privileged.IsTrue() && !escalates.IsTrue():
		faults = append(faults, fault{privileged, "the operator sets allowPrivilegeEscalation to false here, which a privileged container cannot have"})
	}
	if !isAgent {
		return faults
	}
	for _, handler := range fieldsAt(patch, "readinessProbe.exec", "readinessProbe.tcpSocket", "readinessProbe.grpc") {
		faults = append(faults, fault{handler, fmt.Sprintf("the merged readinessProbe has both %s and the operator's httpGet", handler.Key())})
	}
	const agentPort = int64(8080)
	ports := patch.Get("ports").Items()
	renamed := slices.ContainsFunc(ports, func(port manifest.Field) bool {
		return port.Get("containerPort").Value == agentPort && cmp.Or(port.Get("name").Text(), portName) != portName
	})
	for _, port := range ports {
		if number, isInt := port.Get("containerPort").Int(); isInt && number != agentPort && port.Get("name").Text() == portName && !renamed {
			faults = append(faults, fault{port.Get("name"), fmt.Sprintf("ports are merged by number, and the operator's port 8080 is also named %s", portName)})
		}
	}
	return faults
}

func agentEnvFaults(patch manifest.Field, pod agentPod) []fault {
	hasShards := pod.subsystem == agentMetrics || pod.subsystem == agentIntegrations
	hasHostname := pod.subsystem == agentLogs || pod.subsystem == agentIntegrations
	var faults []fault
	for _, variable := range patch.Get("env").Items() {
		name, source := variable.Get("name").Text(), variable.Get("valueFrom")
		switch {
		case name == "POD_NAME", name == "HOSTNAME" && hasHostname:
			if variable.Get("value").Text() != "" || len(fieldsAt(source, "secretKeyRef", "configMapKeyRef", "resourceFieldRef")) > 0 {
				faults = append(faults, fault{variable, fmt.Sprintf("the merged variable %s keeps the operator's valueFrom.fieldRef beside this value", name)})
			}
		case name == "AGENT_DEPLOY_MODE", name == "SHARD", name == "SHARDS" && hasShards:
			if source.IsSet() {
				faults = append(faults, fault{source, fmt.Sprintf("the merged variable %s keeps the operator's value beside this valueFrom", name)})
			}
		}
	}
	return faults
}
