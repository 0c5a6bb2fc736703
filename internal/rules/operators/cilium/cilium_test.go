package cilium_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func object(kind, id, spec string, metadata ...string) string {
	return Document("cilium.io/v2", kind, id, append(metadata, "spec: {"+spec+"}")...)
}

func TestPolicy(t *testing.T) {
	RunTable(t, "cilium/policy", func(part string) string {
		return object("CiliumNetworkPolicy", "p", "endpointSelector: {}, "+part)
	},
		"ingress: [{}]", "",
		"ingress: [], egress: []", "warning ... denies nothing",
		"ingress: [{fromEndpoints: [{}], fromCIDR: []}]", "",
		"ingress: [{fromEndpoints: [{}], fromEntities: [host]}]", "error ... fromEndpoints and fromEntities",
		"egress: [{toPorts: [{rules: {dns: [{matchPattern: '*'}]}}]}]", "has no ports",
		"egress: [{toPorts: [{ports: [{port: '80', protocol: ANY}], rules: {http: [{path: '*'}]}}]}]", "not TCP AND no RE2",
		"ingress: [{toPorts: [{ports: [{port: '80'}], rules: {http: [{}]}}]}]", "does not state the protocol",
		"egress: [{toCIDR: [10.0.0.1, 10.0.0.0/33], toPorts: [{}], icmps: [{}]}]", "toPorts and icmps AND toCIDR[1]",
	)
}
