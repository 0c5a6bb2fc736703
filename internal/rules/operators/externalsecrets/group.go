// Package externalsecrets holds the rules and defaults for the External Secrets Operator's kinds.
package externalsecrets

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
	Name:     "external-secrets",
	Examples: examples,
	Defaults: defaults,
	Rules:    []*rule.Rule{secretSpec, templates, sharedTarget, storeRef, storeSpec},
}

const (
	upstream = "External Secrets Operator 2.9.0"
	source   = "https://github.com/external-secrets/external-secrets/blob/v2.9.0/"
	apiGroup = "external-secrets.io"

	neverWritten = "the Secret is not written"
)

var (
	externalSecrets = []schema.GroupKind{inventory.ExternalSecret}
	// specKinds hold the spec of an ExternalSecret.
	specKinds = []schema.GroupKind{inventory.ExternalSecret, {Group: apiGroup, Kind: "ClusterExternalSecret"}}
	stores    = checks.KindPair{Namespaced: inventory.SecretStore, ClusterScoped: inventory.ClusterSecretStore}
)

// withSpec runs a check on the spec, which a ClusterExternalSecret nests. It skips partial objects, and v1alpha1, whose fields differ.
func withSpec(check func(pass *rule.Pass, spec manifest.Field)) func(*rule.Pass) {
	return func(pass *rule.Pass) {
		spec := pass.Get("spec")
		if pass.Object.Kind().Kind == "ClusterExternalSecret" {
			spec = spec.Get("externalSecretSpec")
		}
		if spec.Map() != nil && !checks.IsV1alpha1(pass.Object) && !pass.MayBePartial() {
			check(pass, spec)
		}
	}
}

func webhookOf(pass *rule.Pass) checks.Webhook {
	return checks.Webhook{Pass: pass, Operator: "external-secrets"}
}
