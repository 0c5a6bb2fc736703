package rules

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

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
	kindOnionService,
	kindOnionBalancedService,
}

// routeTo returns a route that may refer to a Service, or nil.
func (c *Context) routeTo(service *manifest.Object) *manifest.Object {
	routes := memo(c.Index, "routes by backend", c.routesByBackend)
	for _, namespace := range possibleNamespaces(c.NamespaceOf(service)) {
		if route := routes[objectKey{namespace, service.Name()}]; route != nil {
			return route
		}
	}
	return nil
}

// routesByBackend takes every name and host in a route for a backend, since a false match only keeps a Service.
func (c *Context) routesByBackend() map[objectKey]*manifest.Object {
	routes := map[objectKey]*manifest.Object{}
	for _, kind := range routeKinds {
		for _, route := range c.Index.OfKind(kind) {
			for _, at := range mapsBelow(route.Get("spec")) {
				name, domain, _ := strings.Cut(cmp.Or(at.Get("name").Text(), at.Get("host").Text()), ".")
				namespace, _, _ := strings.Cut(domain, ".")
				namespace = cmp.Or(at.Get("namespace").Text(), namespace, c.NamespaceOf(route))
				routes[objectKey{namespace, name}], routes[objectKey{everyNamespace, name}] = route, route
			}
		}
	}
	return routes
}
