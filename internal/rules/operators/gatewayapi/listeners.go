package gatewayapi

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var listeners = &rule.Rule{
	ID:      "gateway-api/listeners",
	Summary: "Warns of a listener that the CRD admits and that cannot be served.",
	Reason: "Listeners of one port conflict unless their protocols can be told apart, as HTTPS and TLS can. A listener also takes no " +
		"route of a kind that does not go with its protocol.",
	Upstream: "Gateway API 1.6.1",
	Link:     "https://github.com/kubernetes-sigs/gateway-api/blob/v1.6.1/apis/v1/gateway_types.go",
	WayOut:   "Give each protocol a port of its own, and allow the kinds of route that go with it.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.Gateway, {Group: inventory.GatewayGroup, Kind: "ListenerSet"}},
	Run: checks.Conditions{Outcome: checks.Warns("the listener is not served as it is written"), Rows: []checks.Condition{
		{At: "listeners", Check: checkPorts},
		{At: "listeners[]", If: "protocol=TCP|UDP allowedRoutes.kinds[].kind=HTTPRoute|GRPCRoute", Says: "an HTTP route needs HTTP or HTTPS"},
		{At: "listeners[]", If: "protocol=HTTP|HTTPS allowedRoutes.kinds[].kind=TCPRoute|UDPRoute|TLSRoute",
			Says: "HTTP and HTTPS take no TCPRoute, UDPRoute or TLSRoute"},
	}}.Run,
}

func checkPorts(list manifest.Field, found *checks.Violations) {
	isEncrypted := func(protocol string) bool { return protocol == "HTTPS" || protocol == "TLS" }
	first := map[int64]string{}
	for _, listener := range list.Items() {
		port, hasPort := listener.Get("port").Int()
		switch protocol := listener.Get("protocol").Text(); {
		case !hasPort || !slices.Contains([]string{"HTTP", "HTTPS", "TLS", "TCP"}, protocol):
		case first[port] == "":
			first[port] = protocol
		case first[port] != protocol && (!isEncrypted(protocol) || !isEncrypted(first[port])):
			found.Add(listener.Get("protocol"), "an earlier listener has %s on the port %d", first[port], port)
		}
	}
}
