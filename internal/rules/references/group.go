// Package references holds the rules about objects that name each other, are admitted, and do not fit together.
package references

import (
	"embed"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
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
		nearName,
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

// whenWhole skips test hooks, and over objects that may be only a patch to a live one.
func whenWhole(check func(*rule.Pass)) func(*rule.Pass) {
	return func(pass *rule.Pass) {
		if argosync.IsApplied(pass.Object) && !argosync.IsPartial(pass.Object) {
			check(pass)
		}
	}
}
