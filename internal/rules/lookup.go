package rules

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// objectKey names an object within its kind. The namespace is "" for an unknown destination.
type objectKey struct{ namespace, name string }

func (c *Context) keyOf(o *manifest.Object) objectKey { return objectKey{c.NamespaceOf(o), o.Name()} }

// mayShareNamespace reports whether two namespaces are, or may turn out to be, the same.
func mayShareNamespace(a, b string) bool { return a == b || a == "" || b == "" }

// lookUp returns the object that is certain to be there, or nil. Of two copies the last is applied last.
func (c *Context) lookUp(kind schema.GroupKind, namespace, name string) *manifest.Object {
	return memo(c.Index, kind, func() map[objectKey]*manifest.Object {
		objects := map[objectKey]*manifest.Object{}
		for _, o := range c.Index.OfKind(kind) {
			objects[c.keyOf(o)] = o
		}
		return objects
	})[objectKey{namespace, name}]
}

// holdsKey reports whether a Secret or ConfigMap has a key.
func holdsKey(o *manifest.Object, key string) bool {
	return o.Get("data", key).Exists || o.Get("stringData", key).Exists || o.Get("binaryData", key).Exists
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

// missingKeyFinding is an error about a key that a Secret or ConfigMap lacks, or a warning if the key may yet come.
func missingKeyFinding(holder *manifest.Object, format string, args ...any) Finding {
	if isFilledInLater(holder) {
		return Warning(format+", unless something in the cluster fills it in first", args...)
	}
	return Error(format, args...)
}
