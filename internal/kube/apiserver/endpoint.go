package apiserver

import (
	"errors"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/schema"
)

// Endpoint has the parts of a request between which admission runs, for one kind. Call its methods within [Emulate].
type Endpoint struct {
	// Resource is the kind's name in a URL, and OtherVersions are those in which it is served too.
	Resource      kschema.GroupVersionResource
	OtherVersions []string
	// MergeTypes says how a server-side apply merges the kind.
	MergeTypes func() managedfields.TypeConverter

	kind    kschema.GroupVersionKind
	shape   *schema.Shape
	storage storage
	owners  func() (fieldOwners, error)
	// hasConversionWebhook says that an object of another version may look quite different in this one.
	hasConversionWebhook bool
	// minor is the release that [Endpoint.Write] emulates, or 0 for a kind that no feature gate bears on.
	minor uint
}

func newEndpoint(kind kschema.GroupVersionKind, shape *schema.Shape, storage storage, served []string) *Endpoint {
	guessed, _ := meta.UnsafeGuessKindToResource(kind) // It is right for every built-in kind.
	e := &Endpoint{Resource: guessed, kind: kind, shape: shape, storage: storage}
	e.OtherVersions = slices.DeleteFunc(slices.Clone(served), func(version string) bool { return version == kind.Version })
	e.MergeTypes = sync.OnceValue(func() managedfields.TypeConverter { return newShapeConverter(shape) })
	e.owners = sync.OnceValues(func() (fieldOwners, error) { return newFieldOwners(kind, e.MergeTypes()) })
	return e
}

// Decode defaults an object, and returns it in the form that the admission plugins take. It does not change its argument.
func (e *Endpoint) Decode(object map[string]any) (runtime.Object, error) {
	return e.storage.read(object, deploy.UnknownStrategy)
}

// Encode returns a decoded object as a policy sees it in one version of the kind. The caller must not change it.
func (e *Endpoint) Encode(object runtime.Object, version string) (map[string]any, error) {
	target := kschema.GroupVersion{Group: e.kind.Group, Version: version}
	if custom, isCustom := object.(*unstructured.Unstructured); isCustom {
		if version != e.kind.Version {
			if e.hasConversionWebhook {
				return nil, errors.New("only the CRD's webhook can convert it")
			}
			custom = custom.DeepCopy()
			custom.SetAPIVersion(target.String())
		}
		return custom.Object, nil
	}
	external, err := schemeOf(e.kind.Group).ConvertToVersion(object, target)
	if err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(external)
}

// Create prepares and validates a decoded object, and changes it as the server does. The paths of the refusals lead into stated.
func (e *Endpoint) Create(object runtime.Object, stated map[string]any, namespace string) []Refusal {
	return validateCreate(e.storage.restStrategy(), e.kind, object, namespace).refusals(stated, e.kind)
}

// DecodeInto reads and defaults an object as a built-in type, whichever version of that type it states.
func DecodeInto(object map[string]any, into runtime.Object) error {
	if err := checkDecodable(builtinShape(reflect.TypeOf(into).Elem()), object); err != nil {
		return err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object, into); err != nil {
		return err
	}
	legacyscheme.Scheme.Default(into)
	return nil
}
