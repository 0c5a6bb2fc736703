package otel

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

const gatewayAPIGroup = "gateway.networking.k8s.io"

// routeKinds send traffic to a Service that they name.
var routeKinds = []schema.GroupKind{
	{Group: "networking.k8s.io", Kind: "Ingress"},
	{Group: gatewayAPIGroup, Kind: "HTTPRoute"},
	{Group: gatewayAPIGroup, Kind: "GRPCRoute"},
	{Group: gatewayAPIGroup, Kind: "TCPRoute"},
	{Group: gatewayAPIGroup, Kind: "TLSRoute"},
	{Group: gatewayAPIGroup, Kind: "UDPRoute"},
	{Group: "route.openshift.io", Kind: "Route"},
	{Group: "networking.istio.io", Kind: "VirtualService"},
	{Group: "projectcontour.io", Kind: "HTTPProxy"},
	{Group: "traefik.io", Kind: "IngressRoute"},
	{Group: "traefik.io", Kind: "IngressRouteTCP"},
	{Group: "traefik.io", Kind: "IngressRouteUDP"},
	{Group: "tor.k8s.torproject.org", Kind: "OnionService"},
	{Group: "tor.k8s.torproject.org", Kind: "OnionBalancedService"},
}

// routeTo returns a route that may refer to a Service, or nil.
func routeTo(pass *rule.Pass, service *manifest.Object) *manifest.Object {
	routes := inventory.Memo(pass.Objects, "routes by backend", func() map[inventory.Key]*manifest.Object { return routesByBackend(pass) })
	for _, namespace := range inventory.PossibleNamespaces(service.LiveNamespace()) {
		if route := routes[inventory.Key{Namespace: namespace, Name: service.Name()}]; route != nil {
			return route
		}
	}
	return nil
}

// routesByBackend takes every name and host in a route for a backend, since a false match only keeps a Service.
func routesByBackend(pass *rule.Pass) map[inventory.Key]*manifest.Object {
	routes := map[inventory.Key]*manifest.Object{}
	for _, kind := range routeKinds {
		for _, route := range pass.Objects.OfKind(kind) {
			for _, at := range route.Get("spec").MapsBelow() {
				name, domain, _ := strings.Cut(cmp.Or(at.Get("name").Text(), at.Get("host").Text()), ".")
				namespace, _, _ := strings.Cut(domain, ".")
				namespace = cmp.Or(at.Get("namespace").Text(), namespace, route.LiveNamespace())
				routes[inventory.Key{Namespace: namespace, Name: name}], routes[inventory.Key{Namespace: inventory.EveryNamespace, Name: name}] = route, route
			}
		}
	}
	return routes
}
