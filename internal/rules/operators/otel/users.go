package otel

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/operators/prometheus"
)

var monitorKinds = append(slices.Clip(prometheus.ServiceMonitorKinds), kindVMServiceScrape)

// routeKinds send traffic to a Service that they name.
var routeKinds = []schema.GroupKind{
	inventory.Ingress, inventory.HTTPRoute, inventory.GRPCRoute,
	{Group: inventory.GatewayGroup, Kind: "TCPRoute"},
	{Group: inventory.GatewayGroup, Kind: "TLSRoute"},
	{Group: inventory.GatewayGroup, Kind: "UDPRoute"},
	{Group: "route.openshift.io", Kind: "Route"},
	{Group: "networking.istio.io", Kind: "VirtualService"},
	{Group: "projectcontour.io", Kind: "HTTPProxy"},
	{Group: "traefik.io", Kind: "IngressRoute"},
	{Group: "traefik.io", Kind: "IngressRouteTCP"},
	{Group: "traefik.io", Kind: "IngressRouteUDP"},
	{Group: "tor.k8s.torproject.org", Kind: "OnionService"},
	{Group: "tor.k8s.torproject.org", Kind: "OnionBalancedService"},
}

// userOf returns a monitor that may select one of the operator's Services, or else a route that may refer to it, or nil.
func userOf(pass *rule.Pass, service *manifest.Object) *manifest.Object {
	monitors := inventory.Memo(pass.Objects, "monitors by Service", func() map[*manifest.Object]*manifest.Object {
		return monitorsByService(pass)
	})
	routes := inventory.Memo(pass.Objects, "routes by backend", func() map[inventory.Key]*manifest.Object { return routesByBackend(pass) })
	user := monitors[service]
	for _, namespace := range inventory.PossibleNamespaces(service.LiveNamespace()) {
		user = cmp.Or(user, routes[inventory.Key{Namespace: namespace, Name: service.Name()}])
	}
	return user
}

func monitorsByService(pass *rule.Pass) map[*manifest.Object]*manifest.Object {
	services := pass.Objects.IndexBy("Services of collectors", []schema.GroupKind{inventory.Service}, func(o *manifest.Object) labels.Set {
		if !isShapedLikeCollectorService(o) {
			return nil
		}
		return inventory.LabelsOf(o)
	})
	var all []*manifest.Object
	for _, kind := range monitorKinds {
		all = append(all, pass.Objects.OfKind(kind)...)
	}
	monitors := map[*manifest.Object]*manifest.Object{}
	asked := map[[2]string]bool{}
	for _, monitor := range all {
		selector, err := inventory.LabelSelectorAt(monitor.Get("spec", "selector"))
		if err != nil || !monitor.Get("spec", "selector").IsSet() {
			continue
		}
		for _, namespace := range inventory.PossibleNamespaces(prometheus.TargetNamespaces(monitor)...) {
			if query := [2]string{namespace, selector.String()}; !asked[query] {
				asked[query] = true
				for match := range services.Matching(selector, namespace) {
					monitors[match.Object] = cmp.Or(monitors[match.Object], monitor)
				}
			}
		}
	}
	return monitors
}

// routesByBackend treats every name and host in a route as a backend. A false match does no harm, since it only keeps a Service.
func routesByBackend(pass *rule.Pass) map[inventory.Key]*manifest.Object {
	routes := map[inventory.Key]*manifest.Object{}
	for _, kind := range routeKinds {
		for _, route := range pass.Objects.OfKind(kind) {
			for _, at := range route.Get("spec").MapsBelow() {
				name, domain, _ := strings.Cut(cmp.Or(at.Get("name").Text(), at.Get("host").Text()), ".")
				namespace, _, _ := strings.Cut(domain, ".")
				namespace = cmp.Or(at.Get("namespace").Text(), namespace, route.LiveNamespace())
				routes[inventory.Key{Namespace: namespace, Name: name}] = route
				routes[inventory.Key{Namespace: inventory.EveryNamespace, Name: name}] = route
			}
		}
	}
	return routes
}
