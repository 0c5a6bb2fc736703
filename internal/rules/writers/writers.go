// Package writers holds the rules about two parties that write one object or field, and so undo each other.
//
// The other such pairs are with their operators' rules, and in argocd/shared-object and argocd/scaled-replicas.
package writers

import (
	"embed"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "writers", Examples: examples, Rules: []*rule.Rule{appliedProduct, sharedProduct, twoAutoscalers}}

const (
	upstream = "External Secrets Operator 2.9.0 and cert-manager 1.21.1"
	source   = "https://github.com/external-secrets/external-secrets/blob/v2.9.0/pkg/controllers/externalsecret/externalsecret_controller.go"
)

var appliedProduct = &rule.Rule{
	ID:      "writers/applied-secret",
	Summary: "Warns of a Secret that is applied, and that a controller writes too.",
	Reason: "An ExternalSecret or a Certificate puts back its own data after each sync, so the app stays OutOfSync, and the program gets " +
		"now one value and now the other. A SealedSecret gives up instead. A Secret with no data is left alone, and so are keys " +
		"that a controller merges around, or that ignoreDifferences covers.",
	Upstream: upstream,
	Link:     source,
	WayOut:   "Remove the Secret, or at least its data. In a chart, that usually means setting existingSecret.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.Secret},
	Reads:    inventory.SecretMakerKinds,
	Run: func(pass *rule.Pass) {
		for _, product := range pass.Objects.MakersOf(inventory.TargetOf(pass.Object)) {
			if product.Maker == pass.Object || !pass.Schedule(pass.Object).Stays || !pass.Schedule(product.Maker).Stays {
				continue
			}
			if f, isContested := contest(pass, product); isContested {
				checks.Report(pass, pass.Get("metadata", "name"), f)
				return
			}
		}
	},
}

func contest(pass *rule.Pass, product inventory.Product) (f rule.Finding, isContested bool) {
	const managed = "sealedsecrets.bitnami.com/managed"
	if product.Writing == inventory.GivesUp && pass.Object.Annotation(managed) != "true" && !isPatched(pass.Object) {
		return rule.Warning("%s makes this Secret too, and gives up on one that it does not own", product.Maker.Ref()), true
	}
	written, replacesAll := keysWritten(product)
	if isPatched(pass.Object) {
		replacesAll = false
	}
	isContested = slices.ContainsFunc(inventory.KeysOf(pass.Object), func(key string) bool {
		return (replacesAll || slices.Contains(written, key)) && !pass.Apply().Ignored.MayCover(manifest.Keys("data", key))
	})
	const message = "%s writes this Secret too, so it and each sync undo each other"
	return rule.Warning(message, product.Maker.Ref()).With(finding.Drifts), isContested
}

// isPatched reports whether a Secret asks a SealedSecret to add its keys, and leave the others.
func isPatched(secret *manifest.Object) bool {
	return secret.Annotation("sealedsecrets.bitnami.com/patch") == "true"
}

// keysWritten returns the keys that a controller is known to write. replacesAll says that it removes any other.
func keysWritten(product inventory.Product) (keys []string, replacesAll bool) {
	if isIssued(product) {
		return []string{"tls.crt", "tls.key"}, false
	}
	if product.Writing == inventory.MayWrite {
		return nil, false
	}
	keys, _ = product.Keys()
	return keys, product.Writing != inventory.Merges
}

var sharedProduct = &rule.Rule{
	ID:      "writers/shared-secret",
	Summary: "Warns of two objects whose controllers write one Secret.",
	Reason: "An ExternalSecret, a SealedSecret or a Certificate each takes its Secret for its own. One of them then fails, or each " +
		"removes the other's keys for ever, as an ExternalSecret that owns a Secret does with those that another merges into it. Two " +
		"that merge different keys are left alone, and so is an Ingress beside a Certificate.",
	Upstream: upstream,
	Link:     source,
	WayOut:   "Keep one of them, or give each a Secret of its own. For an Ingress, remove the annotation that asks cert-manager for one.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.ExternalSecret, inventory.SealedSecret, inventory.Certificate, inventory.Ingress},
	Reads:    inventory.SecretMakerKinds,
	Run: func(pass *rule.Pass) {
		for _, own := range inventory.ProductsOf(pass.Object) {
			if own.Kind != inventory.Secret || !pass.Schedule(pass.Object).Stays {
				continue
			}
			// Only the later of the two is reported.
			for _, other := range pass.Objects.MakersOf(own.Target) {
				if other.Maker == pass.Object {
					break
				}
				if areRivals(own, other) && pass.Schedule(other.Maker).Stays {
					const message = "%s writes the Secret %q too, so one of them fails or they undo each other"
					checks.Report(pass, own.At, rule.Warning(message, other.Maker.Ref(), own.Name))
					break
				}
			}
		}
	},
}

func areRivals(a, b inventory.Product) bool {
	ofA, replacesA := keysWritten(a)
	ofB, replacesB := keysWritten(b)
	switch {
	// The operators' own rules have two owners and two Certificates. cert-manager makes none for an Ingress that has one.
	case inventory.TargetOf(a.Maker) == inventory.TargetOf(b.Maker), isOwner(a) && isOwner(b), isIssued(a) && isIssued(b):
		return false
	case (a.Writing == inventory.MayWrite && !isIssued(a)) || (b.Writing == inventory.MayWrite && !isIssued(b)):
		return false
	case a.Writing == inventory.GivesUp && b.Writing == inventory.Merges && !isIssued(b),
		b.Writing == inventory.GivesUp && a.Writing == inventory.Merges && !isIssued(a):
		// A SealedSecret makes the Secret that the other merges into.
	case replacesA || replacesB:
		return true
	}
	return slices.ContainsFunc(ofA, func(key string) bool { return slices.Contains(ofB, key) })
}

func isOwner(product inventory.Product) bool {
	policy := product.Maker.Get("spec", "target", "creationPolicy").Text()
	return product.Maker.Kind().GroupKind() == inventory.ExternalSecret && (policy == "" || policy == "Owner")
}

// isIssued reports whether cert-manager writes the product.
func isIssued(product inventory.Product) bool {
	return slices.Contains([]schema.GroupKind{inventory.Certificate, inventory.Ingress, inventory.Gateway}, product.Maker.Kind().GroupKind())
}
