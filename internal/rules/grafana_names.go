package rules

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

const agentManager = "grafana-agent-operator"

var agentNames = &Rule{
	ID:      "grafana-agent/names",
	Summary: "The names that the operator derives from a GrafanaAgent's must be valid and free.",
	Reason: "The name goes into a Service, labels and volumes. With metrics it can have 54 characters, with integrations in a Deployment 39, and with either no dot. " +
		"A leading digit gets the Service refused before Kubernetes 1.36. The operator also overwrites the Secrets NAME-secrets and NAME-config, " +
		"and those of its other workloads, whoever made them.",
	Upstream: grafanaUpstream,
	WayOut:   "Rename the GrafanaAgent, or the Secret.",
	kinds:    []schema.GroupKind{kindGrafanaAgent},
	related:  true,
	apply: func(c *Context) {
		if name := c.Get("metadata", "name").Text(); name != "" {
			pods := c.agentPods()
			c.checkAgentName(name, pods)
			c.checkAgentSecretNames(name, pods)
		}
	},
}

func (c *Context) checkAgentName(name string, pods []agentPod) {
	at, reported := c.Get("metadata", "name"), len(c.Object.Records)
	if agentMetrics.isOn(c.Object) && c.checkGeneratedServiceName("-operated") {
		return
	}
	c.reportPodFaults(pods, func(pod agentPod) []fault {
		if pod.kind != "" && len(name) > validation.LabelValueMaxLength {
			return []fault{{at, fmt.Sprintf("the name has %d characters, and the Pod labels that hold it may have 63", len(name))}}
		}
		var faults []fault
		for _, mount := range pod.mounts {
			if strings.HasPrefix(mount.volume, name+"-") {
				faults = append(faults, volumeNameFaults(at, mount.volume)...)
			}
		}
		return faults
	})
	// The StatefulSet controller adds a hyphen and a hash of up to ten characters to make a label.
	const longestStatefulSet = 52
	tooLong := slices.IndexFunc(pods, func(pod agentPod) bool { return pod.subsystem == agentMetrics && len(pod.name) > longestStatefulSet })
	if tooLong >= 0 && len(c.Object.Records) == reported {
		c.Report(at, Warning("%s has a name of more than %d characters, which leaves its Pods' controller-revision-hash label too little room", pods[tooLong], longestStatefulSet))
	}
}

func (c *Context) checkAgentSecretNames(name string, pods []agentPod) {
	names := []string{name + "-secrets"}
	for _, pod := range pods {
		if pod.configSecret != "" && !slices.Contains(names, pod.configSecret) {
			names = append(names, pod.configSecret)
		}
	}
	for _, generated := range names {
		secret := c.lookUp(kindSecret, c.NamespaceOf(c.Object), generated)
		if secret != nil && secret.Get("metadata", "labels", appManagedByLabel).Text() != agentManager {
			c.Report(c.Get("metadata", "name"), Error("the operator writes a Secret of its own over %s", secret.Ref()))
		}
	}
}
