package apiserver

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	serviceutil "k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/core"
	netutils "k8s.io/utils/net"

	"github.com/preadmit/preadmit/internal/manifest"
)

// The steps here are private to a REST storage that needs etcd and the allocators:
// https://github.com/kubernetes/kubernetes/tree/v1.34.3/pkg/registry/core/service/storage.

// These are placeholders for what the allocators choose. The addresses are reserved for documentation.
const (
	generatedIPv4            = "192.0.2.213"
	generatedIPv6            = "2001:db8::213"
	generatedHealthCheckPort = 65213
)

// settleService allocates for a new Service. Node ports are left out, since an update may change them.
func settleService(service *core.Service, chosen manifest.Field) {
	spec := &service.Spec
	if spec.Type == core.ServiceTypeExternalName {
		return
	}
	if spec.IPFamilyPolicy == nil {
		spec.IPFamilyPolicy = new(defaultFamilyPolicy(spec))
	}
	stated := chosen.Get("clusterIPs").Texts()
	if address := chosen.Get("clusterIP").Text(); len(stated) == 0 && address != "" {
		stated = []string{address}
	}
	switch {
	case len(spec.ClusterIPs) > 0:
	case spec.ClusterIP != "":
		spec.ClusterIPs = []string{spec.ClusterIP}
	case len(stated) > 0 && stated[0] != core.ClusterIPNone:
		spec.ClusterIPs = stated[:1]
	}
	inferFamilies(spec)
	if len(spec.IPFamilies) == 0 {
		families := append(chosen.Get("ipFamilies").Texts(), string(core.IPv4Protocol))
		spec.IPFamilies = []core.IPFamily{core.IPFamily(families[0])}
	}
	allocateAddresses(spec)
	if serviceutil.NeedsHealthCheck(service) {
		port, _ := chosen.Get("healthCheckNodePort").Int()
		spec.HealthCheckNodePort = cmp.Or(spec.HealthCheckNodePort, int32(port), generatedHealthCheckPort)
	}
}

func defaultFamilyPolicy(spec *core.ServiceSpec) core.IPFamilyPolicy {
	if spec.ClusterIP == core.ClusterIPNone && len(spec.Selector) == 0 {
		return core.IPFamilyPolicyRequireDualStack
	}
	return core.IPFamilyPolicySingleStack
}

func inferFamilies(spec *core.ServiceSpec) {
	for i, address := range spec.ClusterIPs {
		switch {
		case address == core.ClusterIPNone || i < len(spec.IPFamilies):
		case netutils.IsIPv6String(address):
			spec.IPFamilies = append(spec.IPFamilies, core.IPv6Protocol)
		default:
			spec.IPFamilies = append(spec.IPFamilies, core.IPv4Protocol)
		}
	}
}

func allocateAddresses(spec *core.ServiceSpec) {
	for i, family := range spec.IPFamilies {
		switch {
		case i < len(spec.ClusterIPs) || spec.ClusterIP == core.ClusterIPNone:
		case family == core.IPv6Protocol:
			spec.ClusterIPs = append(spec.ClusterIPs, generatedIPv6)
		default:
			spec.ClusterIPs = append(spec.ClusterIPs, generatedIPv4)
		}
	}
	if spec.ClusterIP == "" && len(spec.ClusterIPs) > 0 {
		spec.ClusterIP = spec.ClusterIPs[0]
	}
}

// beginServiceUpdate carries over what was allocated. It refuses only what fails however the cluster's ranges are set.
func beginServiceUpdate(service, old *core.Service) field.ErrorList {
	spec, had := &service.Spec, &old.Spec
	if serviceutil.NeedsHealthCheck(service) {
		spec.HealthCheckNodePort = cmp.Or(spec.HealthCheckNodePort, had.HealthCheckNodePort, generatedHealthCheckPort)
	}
	keepNodePorts(spec, had)
	keepAddresses(spec, had)
	if spec.Type == core.ServiceTypeExternalName {
		return nil
	}
	spec.IPFamilyPolicy = cmp.Or(spec.IPFamilyPolicy, had.IPFamilyPolicy, new(defaultFamilyPolicy(spec)))
	policy := field.NewPath("spec", "ipFamilyPolicy")
	if *spec.IPFamilyPolicy == core.IPFamilyPolicySingleStack {
		spec.ClusterIPs = firstIfUnchanged(spec.ClusterIPs, had.ClusterIPs)
		spec.IPFamilies = firstIfUnchanged(spec.IPFamilies, had.IPFamilies)
		if max(len(spec.ClusterIPs), len(spec.IPFamilies)) == 2 {
			return field.ErrorList{field.Required(policy, needsDualStack)}
		}
	} else if isReduced(spec.ClusterIPs, had.ClusterIPs) || isReduced(spec.IPFamilies, had.IPFamilies) {
		return field.ErrorList{field.Invalid(policy, *spec.IPFamilyPolicy, "must be 'SingleStack' to release the secondary IP family")}
	}
	inferFamilies(spec)
	if len(spec.IPFamilies) < len(had.IPFamilies) && *spec.IPFamilyPolicy != core.IPFamilyPolicySingleStack {
		spec.IPFamilies = append(spec.IPFamilies, had.IPFamilies[len(spec.IPFamilies):]...)
	}
	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = slices.Clone(had.IPFamilies[:min(1, len(had.IPFamilies))])
	}
	allocateAddresses(spec)
	return healthCheckPortTaken(service)
}

func firstIfUnchanged[T comparable](now, before []T) []T {
	if len(now) > 1 && slices.Equal(now, before) {
		return now[:1]
	}
	return now
}

func isReduced[T any](now, before []T) bool { return len(now) > 0 && len(now) < len(before) }

// keepAddresses also makes clusterIPs follow a change of clusterIP alone.
func keepAddresses(spec, had *core.ServiceSpec) {
	if spec.Type != core.ServiceTypeExternalName {
		spec.ClusterIP = cmp.Or(spec.ClusterIP, had.ClusterIP)
	}
	if len(spec.ClusterIPs) == 0 && (spec.Type != core.ServiceTypeExternalName || spec.ClusterIP == had.ClusterIP) {
		spec.ClusterIPs = slices.Clone(had.ClusterIPs)
	}
	if spec.ClusterIP != had.ClusterIP && slices.Equal(spec.ClusterIPs, had.ClusterIPs) {
		spec.ClusterIPs = nil
		if spec.ClusterIP != "" {
			spec.ClusterIPs = []string{spec.ClusterIP}
		}
	}
}

// keepNodePorts gives a port the node port that its name had, unless another port has taken that.
func keepNodePorts(spec, had *core.ServiceSpec) {
	if !allocatesNodePorts(spec) || !allocatesNodePorts(had) {
		return
	}
	stated := slices.Clone(spec.Ports)
	for _, before := range had.Ports {
		i := slices.IndexFunc(stated, func(p core.ServicePort) bool { return p.Name == before.Name && p.NodePort == 0 })
		if i >= 0 && !hasNodePort(stated, before.NodePort) {
			spec.Ports[i].NodePort = before.NodePort
		}
	}
}

func allocatesNodePorts(spec *core.ServiceSpec) bool {
	return spec.Type == core.ServiceTypeNodePort ||
		(spec.Type == core.ServiceTypeLoadBalancer && (spec.AllocateLoadBalancerNodePorts == nil || *spec.AllocateLoadBalancerNodePorts))
}
