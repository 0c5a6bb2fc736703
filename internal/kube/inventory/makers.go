package inventory

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

var sealedSecret = schema.GroupKind{Group: "bitnami.com", Kind: "SealedSecret"}

// SecretMakerKinds are the kinds for which a controller writes a Secret.
var SecretMakerKinds = []schema.GroupKind{
	ExternalSecret, sealedSecret, Certificate,
	{Group: "ricoberger.de", Kind: "VaultSecret"},
	{Group: "onepassword.com", Kind: "OnePasswordItem"},
	{Group: "secrets.hashicorp.com", Kind: "VaultStaticSecret"},
	{Group: "secrets.hashicorp.com", Kind: "VaultDynamicSecret"},
}

// SecretMadeBy returns the Secret of an object of the [SecretMakerKinds].
func SecretMadeBy(maker *manifest.Object) Key {
	spec := maker.Get("spec")
	return Key{maker.LiveNamespace(), cmp.Or(spec.Get("target", "name").Text(), spec.Get("secretName").Text(), spec.Get("destination", "name").Text(), maker.Name())}
}

// SecretMakers returns the objects that write each Secret, in the order of their kinds and of the input.
func (x Inventory) SecretMakers() map[Key][]*manifest.Object {
	return Memo(x, "makers of Secrets", func() map[Key][]*manifest.Object {
		makers := map[Key][]*manifest.Object{}
		for _, kind := range SecretMakerKinds {
			for _, maker := range x.OfKind(kind) {
				if key := SecretMadeBy(maker); !maker.Get("spec", "target", "manifest").IsSet() {
					makers[key] = append(makers[key], maker)
				}
			}
		}
		return makers
	})
}

// KeysMadeBy returns all the keys of a maker's Secret, if its manifest tells them.
func KeysMadeBy(maker *manifest.Object) (keys []string, isKnown bool) {
	spec := maker.Get("spec")
	switch maker.Kind().GroupKind() {
	case sealedSecret:
		patches := maker.Annotation("sealedsecrets.bitnami.com/patch") != "" || spec.Get("template", "metadata", "annotations", "sealedsecrets.bitnami.com/patch").IsSet()
		return keysIn(spec.Get("encryptedData"), spec.Get("template", "data")), !patches && spec.Get("encryptedData").Len() > 0
	case ExternalSecret:
		template := spec.Get("target", "template")
		if !slices.Contains([]string{"", "Owner", "Orphan"}, spec.Get("target", "creationPolicy").Text()) || template.Get("templateFrom").Len() > 0 {
			return nil, false
		}
		if keys = keysIn(template.Get("data")); len(keys) > 0 && template.Get("mergePolicy").Text() != "Merge" {
			return keys, true
		}
		for _, key := range spec.Select("data[].secretKey") {
			keys = append(keys, key.Text())
		}
		return keys, len(keys) > 0 && spec.Get("dataFrom").Len() == 0
	}
	return nil, false
}
