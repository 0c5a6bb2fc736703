// Package tor holds the rules for tor-controller.
package tor

import (
	"embed"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{
	Name:     "tor",
	Examples: examples,
	Rules: []*rule.Rule{
		onionPortNames,
		onionBackendPort,
		onionAPIVersion,
		onionMissingRules,
		onionPorts,
		onionName,
		onionPodTemplate,
		onionBackends,
		onionPrivateKey,
		onionAuthorizedClients,
	},
}

const apiGroup = "tor.k8s.torproject.org"

var (
	kindOnionService         = schema.GroupKind{Group: apiGroup, Kind: "OnionService"}
	kindOnionBalancedService = schema.GroupKind{Group: apiGroup, Kind: "OnionBalancedService"}
)

const torSource = "https://github.com/bugfest/tor-controller/blob/0.10.0/"
