// Package certmanager holds the rules for cert-manager's Certificates and Issuers.
package certmanager

import (
	"embed"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{
	Name:     "cert-manager",
	Examples: examples,
	Rules:    []*rule.Rule{certificateSpec, issuerSpec, issuerRef, acmeNames, sharedSecret, ingressTLS, issuerSecrets},
}

const (
	upstream = "cert-manager 1.21.1"
	source   = "https://github.com/cert-manager/cert-manager/blob/v1.21.1/"
	apiGroup = "cert-manager.io"
)

var (
	certificates = []schema.GroupKind{inventory.Certificate}
	issuers      = checks.KindPair{Namespaced: inventory.Issuer, ClusterScoped: inventory.ClusterIssuer}
)

// byWebhook runs a check of what the webhook refuses. It skips partial objects, and the API versions before v1, whose fields differ.
func byWebhook(check func(webhook checks.Webhook, spec manifest.Field)) func(*rule.Pass) {
	return func(pass *rule.Pass) {
		if pass.Object.Kind().Version == "v1" && pass.Get("spec").Map() != nil && !pass.MayBePartial() {
			check(checks.Webhook{Pass: pass, Operator: "cert-manager"}, pass.Get("spec"))
		}
	}
}
