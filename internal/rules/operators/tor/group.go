// Package tor holds the rules for tor-controller.
package tor

import (
	"embed"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{
	Name:     "tor",
	Examples: examples,
	Rules: []*rule.Rule{
		portNames,
		backendPortNumber,
		apiVersion,
		missingRules,
		servicePorts,
		serviceName,
		podTemplate,
		backends,
		privateKey,
		authorizedClients,
	},
}

const (
	upstream = "tor-controller 0.10.0"
	source   = "https://github.com/bugfest/tor-controller/blob/0.10.0/"
	apiGroup = "tor.k8s.torproject.org"
)

var onionKinds = []schema.GroupKind{{Group: apiGroup, Kind: "OnionService"}, {Group: apiGroup, Kind: "OnionBalancedService"}}

func isBalanced(onion *manifest.Object) bool { return onion.Kind().Kind == "OnionBalancedService" }

// withSpec applies a check to an OnionService's spec, or to the one in an OnionBalancedService's template.
// v1alpha1 has other fields, and a rule of its own.
func withSpec(check func(pass *rule.Pass, spec manifest.Field)) func(*rule.Pass) {
	return func(pass *rule.Pass) {
		switch {
		case checks.IsV1alpha1(pass.Object):
		case isBalanced(pass.Object):
			check(pass, pass.Get("spec", "template", "spec"))
		default:
			check(pass, pass.Get("spec"))
		}
	}
}
