// Package gatewayapi checks listeners, and holds the defaults that Gateway API's CRDs add inside atomic lists.
package gatewayapi

import (
	"embed"
	"slices"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/schema"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules and defaults. The rules about routes are among those of references.
var Group = &rule.Group{Name: "gateway-api", Examples: examples, Defaults: defaults, Rules: []*rule.Rule{listeners}}

func defaults() []schema.TableRow {
	row := func(kind string, defaults []schema.TableDefault, versions ...string) schema.TableRow {
		return schema.TableRow{Groups: []string{inventory.GatewayGroup}, Versions: versions, Kind: kind, Defaults: defaults}
	}
	return []schema.TableRow{
		row("Gateway", append(listenerDefaults(), schema.TableDefault{Path: "addresses[].type", Value: "IPAddress"}), "v1", "v1beta1"),
		row("ListenerSet", listenerDefaults(), "v1"),
		row("HTTPRoute", httpRouteDefaults(), "v1", "v1beta1"),
		row("GRPCRoute", grpcRouteDefaults(), "v1"),
		row("TLSRoute", routeDefaults(), "v1", "v1alpha2", "v1alpha3"),
		row("TCPRoute", routeDefaults(), "v1", "v1alpha2"),
		row("UDPRoute", routeDefaults(), "v1", "v1alpha2"),
	}
}

func listenerDefaults() []schema.TableDefault {
	return []schema.TableDefault{
		{Path: "listeners[].allowedRoutes.kinds[].group", Value: inventory.GatewayGroup},
		{Path: "listeners[].tls.certificateRefs[].group", Value: ""},
		{Path: "listeners[].tls.certificateRefs[].kind", Value: "Secret"},
	}
}

func routeDefaults() []schema.TableDefault {
	return []schema.TableDefault{
		{Path: "parentRefs[].group", Value: inventory.GatewayGroup},
		{Path: "parentRefs[].kind", Value: "Gateway"},
		{Path: "rules[].backendRefs[].group", Value: ""},
		{Path: "rules[].backendRefs[].kind", Value: "Service"},
		{Path: "rules[].backendRefs[].weight", Value: int64(1)},
	}
}

// filterDefaults adds the defaults of request mirrors, and repeats all for the filters of a rule and those of a backend.
func filterDefaults(own ...schema.TableDefault) []schema.TableDefault {
	own = append(own,
		schema.TableDefault{Path: "requestMirror.backendRef.group", Value: ""},
		schema.TableDefault{Path: "requestMirror.backendRef.kind", Value: "Service"},
		schema.TableDefault{Path: "requestMirror.fraction.denominator", Value: int64(100)},
	)
	return slices.Concat(schema.Under("rules[].filters[]", own), schema.Under("rules[].backendRefs[].filters[]", own))
}

func httpRouteDefaults() []schema.TableDefault {
	everyPath := map[string]any{"type": "PathPrefix", "value": "/"}
	filters := filterDefaults(schema.TableDefault{Path: "requestRedirect.statusCode", Value: int64(302)},
		schema.TableDefault{Path: "cors.maxAge", Value: int64(5)})
	return slices.Concat(routeDefaults(), filters, []schema.TableDefault{
		{Path: "rules[].matches", Value: []any{map[string]any{"path": everyPath}}},
		{Path: "rules[].matches[].path", Value: everyPath},
		{Path: "rules[].matches[].path.type", Value: "PathPrefix"},
		{Path: "rules[].matches[].path.value", Value: "/"},
		{Path: "rules[].matches[].headers[].type", Value: "Exact"},
		{Path: "rules[].matches[].queryParams[].type", Value: "Exact"},
	})
}

func grpcRouteDefaults() []schema.TableDefault {
	return slices.Concat(routeDefaults(), filterDefaults(), []schema.TableDefault{
		{Path: "rules[].matches[].headers[].type", Value: "Exact"},
		{Path: "rules[].matches[].method.type", Value: "Exact"},
	})
}
