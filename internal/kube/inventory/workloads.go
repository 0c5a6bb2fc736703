package inventory

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// WorkloadKinds are the kinds that have, or are, a Pod template.
var WorkloadKinds = []schema.GroupKind{
	{Kind: "Pod"},
	{Kind: "ReplicationController"},
	Deployment,
	StatefulSet,
	{Group: "apps", Kind: "DaemonSet"},
	{Group: "apps", Kind: "ReplicaSet"},
	{Group: "batch", Kind: "Job"},
	{Group: "batch", Kind: "CronJob"},
	{Group: "argoproj.io", Kind: "Rollout"},
	{Group: "apps.openshift.io", Kind: "DeploymentConfig"},
}

// IsWorkload reports whether an object is of one of the [WorkloadKinds].
func IsWorkload(o *manifest.Object) bool { return slices.Contains(WorkloadKinds, o.Kind().GroupKind()) }

// IsIdle reports whether a workload starts no Pod for now.
func IsIdle(workload *manifest.Object) bool {
	spec := workload.Get("spec")
	return spec.Get("replicas").Value == int64(0) || spec.Get("suspend").IsTrue() || spec.Get("paused").IsTrue()
}

// PodTemplateOf returns the map that holds the metadata and spec of a workload's Pods.
func PodTemplateOf(workload *manifest.Object) manifest.Field {
	switch workload.Kind().Kind {
	case "Pod":
		return workload.Get()
	case "CronJob":
		return workload.Get("spec", "jobTemplate", "spec", "template")
	}
	return workload.Get("spec", "template")
}

// ContainersOf returns a workload's init containers and then its containers.
func ContainersOf(workload *manifest.Object) []manifest.Field {
	return PodTemplateOf(workload).Get("spec").Select("initContainers[]", "containers[]")
}

// RunningContainersOf returns the containers that run beside each other, which includes native sidecars.
func RunningContainersOf(workload *manifest.Object) []manifest.Field {
	return slices.DeleteFunc(ContainersOf(workload), func(container manifest.Field) bool {
		return container.Path[len(container.Path)-2].Key == "initContainers" && container.Map()["restartPolicy"] != "Always"
	})
}

// PodsByLabel indexes the workloads by the labels of their Pods.
func (x Inventory) PodsByLabel() LabelIndex {
	return x.IndexBy("Pods", WorkloadKinds, func(workload *manifest.Object) labels.Set {
		if pod := PodTemplateOf(workload); pod.IsSet() {
			return pod.Get("metadata", "labels").TextMap()
		}
		return nil
	})
}

// ConsumersOf returns the workloads whose Pods name a claim.
func (x Inventory) ConsumersOf(claim Key) []*manifest.Object {
	type consumersIn string
	return Memo(x, consumersIn(claim.Namespace), func() map[string][]*manifest.Object {
		byClaim := map[string][]*manifest.Object{}
		for _, kind := range WorkloadKinds {
			for _, workload := range x.In(kind, claim.Namespace) {
				for _, name := range PodTemplateOf(workload).Select("spec.volumes[].persistentVolumeClaim.claimName") {
					byClaim[name.Text()] = append(byClaim[name.Text()], workload)
				}
			}
		}
		return byClaim
	})[claim.Name]
}

// IsRunTimePodLabel reports whether Pods get a label that no template shows.
func IsRunTimePodLabel(key string) bool {
	switch key {
	case "pod-template-hash", "pod-template-generation", "controller-revision-hash", "rollouts-pod-template-hash",
		"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index",
		"job-name", "controller-uid", "batch.kubernetes.io/job-name", "batch.kubernetes.io/controller-uid",
		"sidecar.opentelemetry.io/injected":
		return true
	}
	return false
}

// AsksForSidecar reports whether a workload's Pods are marked for a webhook to add containers.
func AsksForSidecar(workload *manifest.Object) bool {
	for _, marks := range PodTemplateOf(workload).Select("metadata.annotations", "metadata.labels") {
		for key, value := range marks.TextMap() {
			if (strings.Contains(key, "inject") || key == "dapr.io/enabled") && value != "false" && value != "disabled" {
				return true
			}
		}
	}
	return false
}

// meshContainers are the proxies that a service mesh injects with no mark on the workload.
var meshContainers = []string{"istio-proxy", "linkerd-proxy", "kuma-sidecar", "consul-dataplane", "envoy"}

// LacksContainer reports whether a workload's Pods run no container of that name, as far as its manifest can tell.
func LacksContainer(workload *manifest.Object, name string) bool {
	containers := RunningContainersOf(workload)
	if name == "" || len(containers) == 0 || slices.Contains(meshContainers, name) || AsksForSidecar(workload) {
		return false
	}
	return !slices.ContainsFunc(containers, func(container manifest.Field) bool {
		stated := container.Get("name").Text()
		return stated == name || manifest.MayBePlaceholder(stated)
	})
}
