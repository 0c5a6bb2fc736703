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

// lookUpAnywhere returns an object of that name in any namespace, or nil.
func (c *Context) lookUpAnywhere(kind schema.GroupKind, name string) *manifest.Object {
	if named := c.Index.Named(kind, name); len(named) > 0 {
		return named[len(named)-1]
	}
	return nil
}
