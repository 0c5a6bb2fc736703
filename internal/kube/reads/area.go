// Package reads records where the rules have looked while they judged an app. If nothing there has changed,
// and the app itself has not, then its verdict still holds.
//
// An [Area] is a set of objects, such as the Services of one namespace. A [Log] lists the areas that were read,
// whether or not anything was found in them. The inventory and the base revision note each query through a [Cursor].
package reads

import (
	"hash/fnv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Area is a hash. Two that collide count as one, which can only cause an app to be judged again.
type Area uint64

func areaOf(parts ...string) Area {
	hash := fnv.New64a()
	for _, part := range parts {
		_, _ = hash.Write([]byte(part))
		_, _ = hash.Write([]byte{0})
	}
	return Area(hash.Sum64())
}

// Everything has all objects.
var Everything = areaOf("everything")

// Group has the objects of an API group.
func Group(group string) Area { return areaOf("group", group) }

// Kind has the objects of a kind.
func Kind(kind schema.GroupKind) Area { return areaOf("kind", kind.Group, kind.Kind) }

// Namespace has the objects of any kind that go to a namespace.
func Namespace(namespace string) Area { return areaOf("namespace", namespace) }

// InNamespace has the objects of a kind that go to a namespace.
func InNamespace(kind schema.GroupKind, namespace string) Area {
	return areaOf("in namespace", kind.Group, kind.Kind, namespace)
}

// Named has the objects of a kind that have a name, in any namespace.
func Named(kind schema.GroupKind, name string) Area {
	return areaOf("named", kind.Group, kind.Kind, name)
}

// App has the objects of an app.
func App(name string) Area { return areaOf("app", name) }

// InBase returns the same area in the base revision.
func (a Area) InBase() Area { return ^a }

// AreasOf returns every area that an object of an app is in.
func AreasOf(app string, o *manifest.Object) []Area {
	kind, namespace := o.Kind().GroupKind(), o.LiveNamespace()
	return []Area{
		Everything, Group(kind.Group), Kind(kind), Namespace(namespace), InNamespace(kind, namespace), Named(kind, o.Name()), App(app),
	}
}
