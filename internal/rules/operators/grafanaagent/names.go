package grafanaagent

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

const agentManager = "grafana-agent-operator"

var agentNames = &rule.Rule{
	ID:      "grafana-agent/names",
	Summary: "The names that the operator derives from a GrafanaAgent's must be valid and free.",
	Reason: "The name goes into a Service, labels and volumes. With metrics it can have 54 characters, with integrations in a Deployment 39, and with either no dot. " +
		"A leading digit gets the Service refused before Kubernetes 1.36. The operator also overwrites the Secrets NAME-secrets and NAME-config, " +
		"and those of its other workloads, whoever made them.",
	Upstream: grafanaUpstream,
	Link:     grafanaSource + "static/operator/resources_metrics.go",
	WayOut:   "Rename the GrafanaAgent, or the Secret.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{kindGrafanaAgent},
	Reads:    slices.Concat(instanceKinds, []schema.GroupKind{inventory.Secret}),
	Run: func(pass *rule.Pass) {
		if name := pass.Get("metadata", "name").Text(); name != "" {
			pods := agentPods(pass)
			checkAgentName(pass, name, pods)
			checkAgentSecretNames(pass, name, pods)
		}
	},
}

func checkAgentName(pass *rule.Pass, name string, pods []agentPod) {
	at, reported := pass.Get("metadata", "name"), len(pass.Object.Records)
	if agentMetrics.isOn(pass.Object) && checks.CheckGeneratedServiceName(pass, "-operated") {
		return
	}
	reportPodViolations(pass, pods, func(pod agentPod) []rule.Violation {
		if pod.kind != "" && len(name) > validation.LabelValueMaxLength {
			return []rule.Violation{{At: at, Message: fmt.Sprintf("the name has %d characters, and the Pod labels that hold it may have 63", len(name))}}
		}
		var violations []rule.Violation
		for _, mount := range pod.mounts {
			if strings.HasPrefix(mount.volume, name+"-") {
				violations = append(violations, volumeNameViolations(at, mount.volume)...)
			}
		}
		return violations
	})
	// The StatefulSet controller adds a hyphen and a hash of up to ten characters to make a label.
	const longestStatefulSet = 52
	tooLong := slices.IndexFunc(pods, func(pod agentPod) bool { return pod.subsystem == agentMetrics && len(pod.name) > longestStatefulSet })
	if tooLong >= 0 && len(pass.Object.Records) == reported {
		pass.Report(at, rule.Warning("%s has a name of more than %d characters, which leaves its Pods' controller-revision-hash label too little room", pods[tooLong], longestStatefulSet))
	}
}

func checkAgentSecretNames(pass *rule.Pass, name string, pods []agentPod) {
	names := []string{name + "-secrets"}
	for _, pod := range pods {
		if pod.configSecret != "" && !slices.Contains(names, pod.configSecret) {
			names = append(names, pod.configSecret)
		}
	}
	for _, generated := range names {
		secret := pass.Objects.LookUp(inventory.Secret, pass.Object.LiveNamespace(), generated)
		if secret != nil && secret.Get("metadata", "labels", checks.ManagedByLabel).Text() != agentManager {
			pass.Report(pass.Get("metadata", "name"), rule.Error("the operator writes a Secret of its own over %s", secret.Ref()))
		}
	}
}
