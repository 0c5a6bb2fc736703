package rules

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// keyReference is a {name, key} pair that points into a Secret or ConfigMap of the referring object's namespace.
type keyReference struct {
	at        manifest.Field
	kind      schema.GroupKind
	name, key string
}

// keyReferencesBelow finds references by their shape, so that those of newer releases are found too.
func keyReferencesBelow(roots ...manifest.Field) []keyReference {
	freeForm := []string{
		"relabelings", "metricRelabelings", "relabelingConfigs", "writeRelabelConfigs", "pipelineStages", "config",
		"labels", "annotations", "externalLabels", "matchLabels", "nodeSelector", "nodeMeta", "params", "endpointParams", "headers",
	}
	var references []keyReference
	for _, root := range roots {
		for _, at := range mapsBelow(root, freeForm...) {
			name, _ := at.Map()["name"].(string)
			if name == "" {
				continue
			}
			kind := kindSecret
			if at.Key() == "configMap" || at.Key() == "configMapKeyRef" || at.Path.Under("spec", "configMaps") {
				kind = kindConfigMap
			}
			references = append(references, keyReference{at, kind, name, at.Get("key").Text()})
		}
	}
	return references
}

// reportMissingKeys reports each reference to a key that a Secret or ConfigMap of the input lacks.
func (c *Context) reportMissingKeys(references []keyReference, consequence string) {
	for _, reference := range references {
		holder := c.lookUp(reference.kind, c.NamespaceOf(c.Object), reference.name)
		if holder != nil && reference.key != "" && !holdsKey(holder, reference.key) {
			c.Report(reference.at.Get("key"), missingKeyFinding(holder, "%s has no key %q%s", holder.Ref(), reference.key, consequence))
		}
	}
}

// holdsKey reports whether a Secret or ConfigMap has a key.
func holdsKey(o *manifest.Object, key string) bool {
	return o.Get("data", key).Exists || o.Get("stringData", key).Exists || o.Get("binaryData", key).Exists
}

// missingKeyFinding is an error about a key that a Secret or ConfigMap lacks, or a warning if the key may yet come.
func missingKeyFinding(holder *manifest.Object, format string, args ...any) Finding {
	if isFilledInLater(holder) {
		return Warning(format+", unless something in the cluster fills it in first", args...)
	}
	return Error(format, args...)
}

// isFilledInLater reports whether a Secret or ConfigMap is a shell for something else to write keys into.
func isFilledInLater(o *manifest.Object) bool {
	if o.Get("type").Text() == "kubernetes.io/service-account-token" {
		return true
	}
	for _, annotation := range []string{
		"service.beta.openshift.io/inject-cabundle",
		"secret-generator.v1.mittwald.de/autogenerate",
		"secret-generator.v1.mittwald.de/type",
		"replicator.v1.mittwald.de/replicate-from",
		"reflector.v1.k8s.emberstack.com/reflects",
		"sealedsecrets.bitnami.com/managed",
		"sealedsecrets.bitnami.com/patch",
	} {
		if o.Annotation(annotation) != "" {
			return true
		}
	}
	return o.Get("data").Len()+o.Get("stringData").Len()+o.Get("binaryData").Len() == 0
}
