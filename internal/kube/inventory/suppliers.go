package inventory

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// SuppliedKinds are the kinds in which [SuppliersOf] finds anything, and SupplierKinds what it finds besides Secrets.
var (
	SuppliedKinds = []schema.GroupKind{Certificate, Issuer, ExternalSecret}
	SupplierKinds = []schema.GroupKind{Issuer, ClusterIssuer, SecretStore, ClusterSecretStore}
)

// SuppliersOf returns what an operator's object cannot become Ready without: its issuer, its CA's Secret or its stores.
func SuppliersOf(o *manifest.Object) []Reference {
	var found []Reference
	add := func(usual schema.GroupKind, at manifest.Field) {
		kind := schema.GroupKind{Group: cmp.Or(at.Get("group").Text(), usual.Group), Kind: cmp.Or(at.Get("kind").Text(), usual.Kind)}
		found = append(found, referenceTo(kind, at.Get("name")))
	}
	switch spec := o.Get("spec"); o.Kind().GroupKind() {
	case Certificate:
		add(Issuer, spec.Get("issuerRef"))
	case Issuer:
		found = append(found, referenceTo(Secret, spec.Get("ca", "secretName")))
	case ExternalSecret:
		for _, entry := range spec.Select("data[]", "dataFrom[]") {
			if source := entry.Get("sourceRef"); source.IsSet() {
				add(SecretStore, source.Get("storeRef"))
			} else {
				add(SecretStore, spec.Get("secretStoreRef"))
			}
		}
	}
	return resolved(o, found)
}
