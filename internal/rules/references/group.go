// Package references holds the rules about objects that refer to each other and do not fit together, although each is admitted.
// An object that is merely absent may exist elsewhere, so these rules report only what the input or the base revision speaks against.
package references

import (
	"embed"

	"github.com/preadmit/preadmit/internal/engine/rule"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{
	Name:     "references",
	Examples: examples,
	Rules: []*rule.Rule{
		missingKey,
		removed,
		nearName,
		unmade,
		otherLinks,
		serviceSelector,
		targetPort,
		probePort,
		backendPort,
		routeParent,
		referenceGrant,
		autoscalerRequests,
	},
}

const (
	kubernetesSource = "https://github.com/kubernetes/kubernetes/blob/v1.37.2/"
	gatewayUpstream  = "Gateway API 1.6.1"
	gatewaySource    = "https://github.com/kubernetes-sigs/gateway-api/blob/v1.6.1/"
)

// whenComplete skips objects that no sync applies, such as test hooks, and those that may be only a partial apply to a live object.
func whenComplete(check func(*rule.Pass)) func(*rule.Pass) {
	return func(pass *rule.Pass) {
		if schedule := pass.Schedule(pass.Object); schedule.IsApplied && !schedule.IsPartial {
			check(pass)
		}
	}
}
