package inventory

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
)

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

// meshContainers are the proxies that a namespace's label is enough to inject.
var meshContainers = []string{"istio-proxy", "linkerd-proxy", "kuma-sidecar", "consul-dataplane", "envoy"}

// LacksContainer reports whether a workload's Pods run no container of that name, as far as its manifest can tell.
func LacksContainer(workload *manifest.Object, name string) bool {
	containers := RunningContainersOf(workload)
	return name != "" && len(containers) > 0 && !slices.Contains(meshContainers, name) && !AsksForSidecar(workload) &&
		!slices.ContainsFunc(containers, func(container manifest.Field) bool {
			stated := container.Get("name").Text()
			return stated == name || manifest.MayBePlaceholder(stated)
		})
}
