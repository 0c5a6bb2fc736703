package inventory

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// KeyReference is a {name, key} pair that points into a Secret or ConfigMap of the referring object's namespace.
type KeyReference struct {
	At        manifest.Field
	Kind      schema.GroupKind
	Name, Key string
}

// KeyReferencesBelow takes any map with a name for a reference, so that it also finds the fields of newer operator releases.
func KeyReferencesBelow(roots ...manifest.Field) []KeyReference {
	freeForm := []string{
		"relabelings", "metricRelabelings", "relabelingConfigs", "writeRelabelConfigs", "pipelineStages", "config",
		"labels", "annotations", "externalLabels", "matchLabels", "nodeSelector", "nodeMeta", "params", "endpointParams", "headers",
	}
	var references []KeyReference
	for _, root := range roots {
		for _, at := range root.MapsBelow(freeForm...) {
			name, _ := at.Map()["name"].(string)
			if name == "" {
				continue
			}
			kind := Secret
			if at.Key() == "configMap" || at.Key() == "configMapKeyRef" || at.Path.Under("spec", "configMaps") {
				kind = ConfigMap
			}
			references = append(references, KeyReference{at, kind, name, at.Get("key").Text()})
		}
	}
	return references
}

// KeysOf returns the keys that a Secret or ConfigMap states, in order.
func KeysOf(o *manifest.Object) []string {
	return keysIn(o.Get("data"), o.Get("stringData"), o.Get("binaryData"))
}

func keysIn(fields ...manifest.Field) []string {
	var keys []string
	for _, field := range fields {
		keys = slices.AppendSeq(keys, maps.Keys(field.Map()))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// tokenKeys are what the cluster adds to a service account token. The last is OpenShift's.
var tokenKeys = []string{corev1.ServiceAccountTokenKey, corev1.ServiceAccountRootCAKey, corev1.ServiceAccountNamespaceKey, "service-ca.crt"}

// HasKey reports whether a Secret or ConfigMap has a key, or is certain to be given it.
func HasKey(o *manifest.Object, key string) bool {
	isAdded := isServiceAccountToken(o) && slices.Contains(tokenKeys, key)
	return isAdded || o.Get("data", key).Exists || o.Get("stringData", key).Exists || o.Get("binaryData", key).Exists
}

func isServiceAccountToken(o *manifest.Object) bool {
	return o.Get("type").Text() == string(corev1.SecretTypeServiceAccountToken)
}

// IsFilledInLater reports whether a Secret or ConfigMap is empty or marked, so that a controller may write keys into it.
func IsFilledInLater(o *manifest.Object) bool {
	if isServiceAccountToken(o) || o.Get("metadata", "labels", "config.openshift.io/inject-trusted-cabundle").IsSet() {
		return true
	}
	for _, annotation := range []string{
		"service.beta.openshift.io/inject-cabundle",
		"secret-generator.v1.mittwald.de/autogenerate",
		"secret-generator.v1.mittwald.de/type",
		"replicator.v1.mittwald.de/replicate-from",
		"reflector.v1.k8s.emberstack.com/reflects",
		"sealedsecrets.bitnami.com/managed",
		sealedPatch,
	} {
		if o.Annotation(annotation) != "" {
			return true
		}
	}
	return o.Get("data").Len()+o.Get("stringData").Len()+o.Get("binaryData").Len() == 0
}

// sealedPatch makes a SealedSecret add its keys to an existing Secret.
const sealedPatch = "sealedsecrets.bitnami.com/patch"

var sealedSecret = schema.GroupKind{Group: "bitnami.com", Kind: "SealedSecret"}

// SecretMakerKinds are the kinds for which a controller writes a Secret.
var SecretMakerKinds = []schema.GroupKind{
	ExternalSecret, sealedSecret, Certificate,
	{Group: "ricoberger.de", Kind: "VaultSecret"},
	{Group: "onepassword.com", Kind: "OnePasswordItem"},
	{Group: "secrets.hashicorp.com", Kind: "VaultStaticSecret"},
	{Group: "secrets.hashicorp.com", Kind: "VaultDynamicSecret"},
}

// SecretMadeBy returns the Secret that an object of one of the [SecretMakerKinds] makes.
func SecretMadeBy(maker *manifest.Object) Key {
	spec := maker.Get("spec")
	name := cmp.Or(spec.Get("target", "name").Text(), spec.Get("secretName").Text(), spec.Get("destination", "name").Text(), maker.Name())
	return Key{maker.LiveNamespace(), name}
}

// SecretMakers returns the objects that write each Secret, in the order of their kinds and of the input.
func (x Inventory) SecretMakers() map[Key][]*manifest.Object {
	return Memo(x, "makers of Secrets", func() map[Key][]*manifest.Object {
		makers := map[Key][]*manifest.Object{}
		for _, kind := range SecretMakerKinds {
			for _, maker := range x.OfKind(kind) {
				// With target.manifest, an ExternalSecret writes some other kind.
				if !maker.Get("spec", "target", "manifest").IsSet() {
					key := SecretMadeBy(maker)
					makers[key] = append(makers[key], maker)
				}
			}
		}
		return makers
	})
}

// KeysMadeBy returns the keys of the Secret that an object makes. isComplete is false if the Secret may get other keys too.
func KeysMadeBy(maker *manifest.Object) (keys []string, isComplete bool) {
	spec := maker.Get("spec")
	switch maker.Kind().GroupKind() {
	case sealedSecret:
		patches := maker.Annotation(sealedPatch) != "" || spec.Get("template", "metadata", "annotations", sealedPatch).IsSet()
		return keysIn(spec.Get("encryptedData"), spec.Get("template", "data")), !patches && spec.Get("encryptedData").Len() > 0
	case ExternalSecret:
		template := spec.Get("target", "template")
		ownsSecret := slices.Contains([]string{"", "Owner", "Orphan"}, spec.Get("target", "creationPolicy").Text())
		if !ownsSecret || template.Get("templateFrom").Len() > 0 {
			return nil, false
		}
		keys = keysIn(template.Get("data"))
		if len(keys) > 0 && template.Get("mergePolicy").Text() != "Merge" {
			return keys, true
		}
		for _, key := range spec.Select("data[].secretKey") {
			keys = append(keys, key.Text())
		}
		return keys, len(keys) > 0 && spec.Get("dataFrom").Len() == 0
	}
	return nil, false
}
