package istio_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func object(kind, id, spec string, metadata ...string) string {
	return Document("networking.istio.io/v1", kind, id, append(metadata, "spec: {"+spec+"}")...)
}

func TestGateway(t *testing.T) {
	RunTable(t, "istio/spec", func(part string) string {
		return object("Gateway", "g", "servers: [{hosts: [a], "+part+"}]")
	},
		"port: {name: a, protocol: HTTP}, tls: {httpsRedirect: true}", "",
		"port: {name: a, protocol: HTTPS}", "has no tls",
		"port: {name: a, protocol: HTTPS}, tls: {mode: SIMPLE}", "none of credentialName",
		"port: {name: a, protocol: WS}", "is none of",
	)
}

func TestVirtualService(t *testing.T) {
	RunTable(t, "istio/spec", func(part string) string {
		return object("VirtualService", "v", part)
	},
		"hosts: ['*'], gateways: [g], http: [{route: [{weight: 100}, {weight: 0}]}]", "",
		"hosts: ['*'], http: [{route: [{}, {}], timeout: 1d}]", "bound to the mesh AND has a weight AND not a duration",
		"hosts: [a], http: [{match: [{uri: {regex: '/(?!a)'}}]}]", "none of route AND no RE2",
		"hosts: ['https://a', 'a.*.example'], tcp: [{}]", "hosts[0] AND hosts[1]",
		"hosts: [a], http: [{redirect: {uri: /}, rewrite: {uri: /}}]", "rewrite is set",
	)
}

func TestServiceEntry(t *testing.T) {
	RunTable(t, "istio/spec", func(part string) string {
		return object("ServiceEntry", "e", part)
	},
		"hosts: ['*.a.example'], resolution: NONE", "",
		"hosts: ['*.a.example'], resolution: DNS, ports: [{name: a, number: 1}, {name: b, number: 1}]", "number 1 is there twice AND wildcard",
	)
}

func TestRouting(t *testing.T) {
	RunTable(t, "istio/routing,istio/references", func(part string) string {
		return object("Gateway", "edge/public", "servers: [{hosts: ['*/*.shop.example']}]") + WebService("shop/web") +
			object("DestinationRule", "shop/web", "host: web, subsets: [{name: v1}]") + object("VirtualService", "shop/v", part)
	},
		"hosts: [www.shop.example], gateways: [mesh, edge/public], http: [{route: [{destination: {host: web.shop.svc.cluster.local, subset: v1}}]}]", "",
		"hosts: [shop.example], gateways: [edge/public]", "serves none of these hosts",
		"gateways: [edge/pubilc]", `but has "public"`,
		"http: [{route: [{destination: {host: web.shop.svc.cluster.local, subset: v2, port: {number: 81}}}]}]", `subset "v2" AND no port 81`,
		"http: [{route: [{destination: {host: web.example, subset: v2, port: {number: 81}}}]}]", "",
	)
}
