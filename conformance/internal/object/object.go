// Package object reads manifests as kubectl does, so that no test relies on preadmit's own parser.
package object

import (
	"errors"
	"io"
	"path"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Object is a Kubernetes object. Nothing changes one in place.
type Object map[string]any

// Parse returns the objects of a YAML or JSON stream, with Lists flattened.
func Parse(t *testing.T, text string) []Object {
	t.Helper()
	var objects []Object
	for decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var document runtime.RawExtension
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects
		}
		var value any
		if err == nil && document.Raw != nil {
			err = json.Unmarshal(document.Raw, &value)
		}
		if err != nil {
			t.Fatalf("%v in:\n%.500s", err, text)
		}
		objects = append(objects, flattened(manifest.Field{Value: value})...)
	}
}

// One returns the only object of a text.
func One(t *testing.T, text string) Object {
	t.Helper()
	objects := Parse(t, text)
	if len(objects) != 1 {
		t.Fatalf("%d objects in:\n%.500s", len(objects), text)
	}
	return objects[0]
}

func flattened(document manifest.Field) []Object {
	kind := document.Get("kind").Text()
	if kind == "" {
		return nil
	}
	if !strings.HasSuffix(kind, "List") || !document.Get("items").IsSet() {
		return []Object{document.Map()}
	}
	var objects []Object
	for _, item := range document.Get("items").Items() {
		objects = append(objects, flattened(item)...)
	}
	return objects
}

// Ref returns an object that only names another.
func Ref(apiVersion, kind, namespace, name string) Object {
	return Object{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": namespace, "name": name}}
}

// YAML returns the object as one document.
func (o Object) YAML() string {
	text, _ := yaml.Marshal(o) // It came from JSON.
	return string(text)
}

// Root returns the whole object as a field.
func (o Object) Root() manifest.Field { return manifest.Field{Value: map[string]any(o), Exists: true} }

// At returns the field below some dot-separated keys.
func (o Object) At(keys string) manifest.Field { return o.Root().Get(strings.Split(keys, ".")...) }

// In returns the field at a path.
func (o Object) In(path manifest.Path) manifest.Field {
	value, found := path.In(map[string]any(o))
	return manifest.Field{Path: path, Value: value, Exists: found}
}

// Annotation returns the value of one.
func (o Object) Annotation(key string) string { return o.At("metadata.annotations").Get(key).Text() }

// Kind returns the kind without its group.
func (o Object) Kind() string { return o.At("kind").Text() }

// Name returns metadata.name.
func (o Object) Name() string { return o.At("metadata.name").Text() }

// Namespace returns metadata.namespace.
func (o Object) Namespace() string { return o.At("metadata.namespace").Text() }

// GroupVersionKind returns the object's type.
func (o Object) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(o.At("apiVersion").Text(), o.Kind())
}

func (o Object) String() string { return o.Kind() + " " + path.Join(o.Namespace(), o.Name()) }

// Fields returns every field at any depth, parents first, in a fixed order.
func (o Object) Fields() []manifest.Field { return below(o.Root()) }

func below(parent manifest.Field) []manifest.Field {
	var fields []manifest.Field
	for _, child := range append(parent.Entries(), parent.Items()...) {
		fields = append(append(fields, child), below(child)...)
	}
	return fields
}
