package checks

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// RequestKinds are what [CheckRequests] reads.
var RequestKinds = append([]schema.GroupKind{inventory.LimitRange}, inventory.WorkloadKinds...)

// CheckContainer warns if an autoscaler's workload lacks the container that a metric or trigger names, and then returns false.
func CheckContainer(pass *rule.Pass, name manifest.Field, namedBy string) (mayExist bool) {
	workload := pass.Objects.ScaledBy(pass.Object)
	if workload == nil || pass.Schedule(workload).IsPartial || !inventory.LacksContainer(workload, name.Text()) {
		return true
	}
	Report(pass, name, rule.Warning("%s has no container %q, so the autoscaler cannot use this %s", workload.Ref(), name.Text(), namedBy).
		WayOut("Correct the container's name."))
	return false
}

// CheckRequests warns if an autoscaler's workload, or its one named container, does not request a resource.
func CheckRequests(pass *rule.Pass, at manifest.Field, resource, container, consequence string) {
	if resource != "cpu" && resource != "memory" {
		return
	}
	workload := pass.Objects.ScaledBy(pass.Object)
	if workload == nil || pass.Schedule(workload).IsPartial {
		return
	}
	if container == "" && requests(inventory.PodTemplateOf(workload).Get("spec"), resource) {
		return
	}
	var lacking, dependsOn []string
	for _, one := range inventory.RunningContainersOf(workload) {
		if name := one.Get("name").Text(); (container == "" || name == container) && !requests(one, resource) {
			lacking = append(lacking, name)
			dependsOn = append(dependsOn, TextsBelow(one.Get("resources"))...)
		}
	}
	if len(lacking) > 0 && !hasDefaultRequest(pass, resource) {
		Report(pass, at, rule.Warning("%s has no %s request for %s, so unless a LimitRange supplies one %s",
			workload.Ref(), resource, rule.InWords(lacking), consequence), dependsOn...)
	}
}

// requests counts a limit too, since the server copies it into a Pod's missing request.
func requests(parent manifest.Field, resource string) bool {
	return parent.Get("resources", "requests", resource).IsSet() || parent.Get("resources", "limits", resource).IsSet()
}

func hasDefaultRequest(pass *rule.Pass, resource string) bool {
	for _, limits := range InNamespace(pass, inventory.LimitRange, pass.Object.LiveNamespace()) {
		for _, item := range limits.Get("spec", "limits").Items() {
			// The server derives the default request from any of these.
			amounts := item.Select("defaultRequest."+resource, "default."+resource, "max."+resource, "min."+resource)
			if item.Get("type").Text() == "Container" && len(amounts) > 0 {
				return true
			}
		}
	}
	return false
}
