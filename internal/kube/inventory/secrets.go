package inventory

import (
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
