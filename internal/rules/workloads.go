package rules

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

var workloadKinds = []schema.GroupKind{
	{Kind: "Pod"},
	{Kind: "ReplicationController"},
	kindDeployment,
	{Group: "apps", Kind: "StatefulSet"},
	{Group: "apps", Kind: "DaemonSet"},
	{Group: "apps", Kind: "ReplicaSet"},
	{Group: "batch", Kind: "Job"},
	{Group: "batch", Kind: "CronJob"},
	{Group: "argoproj.io", Kind: "Rollout"},
	{Group: "apps.openshift.io", Kind: "DeploymentConfig"},
}

func isWorkload(o *manifest.Object) bool { return slices.Contains(workloadKinds, o.Kind().GroupKind()) }

// podTemplateOf returns the map that holds the metadata and spec of a workload's Pods.
func podTemplateOf(workload *manifest.Object) manifest.Field {
	switch workload.Kind().Kind {
	case "Pod":
		return workload.Get()
	case "CronJob":
		return workload.Get("spec", "jobTemplate", "spec", "template")
	}
	return workload.Get("spec", "template")
}

// podsByLabel indexes the workloads by the labels of their Pods.
func (c *Context) podsByLabel() *labelIndex {
	return memo(c.Index, "pods", func() *labelIndex {
		index := newLabelIndex()
		for _, kind := range workloadKinds {
			for _, o := range c.Index.OfKind(kind) {
				if pod := podTemplateOf(o); pod.IsSet() {
					index.add(o, c.NamespaceOf(o), pod.Get("metadata", "labels").TextMap())
				}
			}
		}
		return index
	})
}

// isRunTimePodLabel reports whether Pods get a label that no template shows.
func isRunTimePodLabel(key string) bool {
	switch key {
	case "pod-template-hash", "pod-template-generation", "controller-revision-hash", "rollouts-pod-template-hash",
		"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index",
		"job-name", "controller-uid", "batch.kubernetes.io/job-name", "batch.kubernetes.io/controller-uid",
		"sidecar.opentelemetry.io/injected":
		return true
	}
	return false
}
