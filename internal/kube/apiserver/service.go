package apiserver

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	serviceutil "k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/preadmit/preadmit/internal/manifest"
)

const needsDualStack = "two IP families need RequireDualStack or PreferDualStack"

// allocated returns a Service as validation meets it, after the allocators that need a cluster have run.
// Their ranges are settings of the cluster, so only what fails under every setting is refused here.
func allocated(service *core.Service) (*core.Service, field.ErrorList) {
	copied := *service
	spec := &copied.Spec
	if spec.ClusterIP != "" && len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	if serviceutil.NeedsHealthCheck(service) && spec.HealthCheckNodePort == 0 {
		spec.HealthCheckNodePort = generatedHealthCheckPort
	}
	isSingleStack := spec.IPFamilyPolicy == nil || *spec.IPFamilyPolicy == core.IPFamilyPolicySingleStack
	isHeadlessWithoutSelector := spec.IPFamilyPolicy == nil && spec.ClusterIP == core.ClusterIPNone && len(spec.Selector) == 0
	hasTwoFamilies := max(len(spec.IPFamilies), len(spec.ClusterIPs)) == 2
	if spec.Type != core.ServiceTypeExternalName && isSingleStack && !isHeadlessWithoutSelector && hasTwoFamilies {
		return &copied, field.ErrorList{field.Required(field.NewPath("spec", "ipFamilyPolicy"), needsDualStack)}
	}
	return &copied, slices.Concat(nodePortsTakenTwice(spec), healthCheckPortTaken(service))
}

const alreadyAllocated = "provided port is already allocated"

// nodePortsTakenTwice follows the allocator of a create, which lets two ports share a node port only if they share their number.
func nodePortsTakenTwice(spec *core.ServiceSpec) field.ErrorList {
	if spec.Type != core.ServiceTypeNodePort && spec.Type != core.ServiceTypeLoadBalancer {
		return nil
	}
	firstOfNumber, isTaken := map[int32]int32{}, map[int32]bool{}
	for i, port := range spec.Ports {
		if port.NodePort == 0 || port.NodePort == firstOfNumber[port.Port] {
			continue
		}
		if isTaken[port.NodePort] {
			return field.ErrorList{field.Invalid(field.NewPath("spec", "ports").Index(i).Child("nodePort"), port.NodePort, alreadyAllocated)}
		}
		isTaken[port.NodePort] = true
		firstOfNumber[port.Port] = cmp.Or(firstOfNumber[port.Port], port.NodePort)
	}
	return nil
}

func healthCheckPortTaken(service *core.Service) field.ErrorList {
	port := service.Spec.HealthCheckNodePort
	if port == 0 || !serviceutil.NeedsHealthCheck(service) || !hasNodePort(service.Spec.Ports, port) {
		return nil
	}
	const detail = alreadyAllocated + ", as a nodePort of this Service"
	return field.ErrorList{field.Invalid(field.NewPath("spec", "healthCheckNodePort"), port, detail)}
}

func hasNodePort(ports []core.ServicePort, number int32) bool {
	return slices.ContainsFunc(ports, func(p core.ServicePort) bool { return p.NodePort == number })
}

// withAllocations adds the zeros and nulls of a Service that the server fills with an address or port of its choice.
// Such a value clears nothing, and never matches what is stored.
func withAllocations(edits []Edit, service map[string]any) []Edit {
	spec := rootOf(service).Get("spec")
	var chosen []manifest.Field
	serviceType := spec.Get("type").Text()
	if serviceType != "ExternalName" {
		chosen = append(chosen, spec.Get("clusterIP"), spec.Get("clusterIPs"), spec.Get("ipFamilies"))
		if policy := spec.Get("ipFamilyPolicy"); !policy.IsSet() {
			chosen = append(chosen, policy)
		}
	}
	if serviceType == "LoadBalancer" && spec.Get("externalTrafficPolicy").Text() == "Local" {
		chosen = append(chosen, spec.Get("healthCheckNodePort"))
	}
	if serviceType == "NodePort" || (serviceType == "LoadBalancer" && spec.Get("allocateLoadBalancerNodePorts").Value != false) {
		for _, port := range spec.Get("ports").Items() {
			chosen = append(chosen, port.Get("nodePort"))
		}
	}
	for _, f := range chosen {
		if f.Exists && (!f.IsSet() || isZero(f.Value)) {
			edits = slices.DeleteFunc(edits, func(e Edit) bool { return slices.Equal(e.Path, f.Path) })
			edits = append(edits, Edit{Cause: Allocated, Path: f.Path})
		}
	}
	slices.SortFunc(edits, compareEdits)
	return edits
}
