package gatewayapi_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func object(kind, id, spec string, metadata ...string) string {
	return Document("gateway.networking.k8s.io/v1", kind, id, append(metadata, "spec: {"+spec+"}")...)
}

func TestListeners(t *testing.T) {
	RunTable(t, "gateway-api/listeners", func(part string) string {
		return object("Gateway", "g", "listeners: ["+part+"]")
	},
		"{port: 443, protocol: HTTPS}, {port: 443, protocol: TLS}, {port: 443, protocol: UDP}", "",
		"{port: 443, protocol: HTTPS}, {port: 443, protocol: HTTP}", "earlier listener has HTTPS",
		"{protocol: HTTPS, allowedRoutes: {kinds: [{kind: TLSRoute}]}}", "take no TCPRoute",
	)
}
