package apiserver

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/preadmit/preadmit/internal/kube/schema"
)

// Steps is the parts of a request between which admission runs, for one kind. Call them within [Emulate].
type Steps struct {
	// Resource is the kind's name in a URL, and OtherVersions are those in which it is served too.
	Resource      kschema.GroupVersionResource
	OtherVersions []string
	// MergeTypes says how a server-side apply merges the kind.
	MergeTypes func() managedfields.TypeConverter

	kind                 kschema.GroupVersionKind
	storage              storage
	hasConversionWebhook bool
}

func newSteps(kind kschema.GroupVersionKind, shape *schema.Shape, resource storage, served []string) *Steps {
	guessed, _ := meta.UnsafeGuessKindToResource(kind) // It is right for every built-in kind.
	return &Steps{
		Resource: guessed, kind: kind, storage: resource,
		OtherVersions: slices.DeleteFunc(slices.Clone(served), func(version string) bool { return version == kind.Version }),
		MergeTypes:    sync.OnceValue(func() managedfields.TypeConverter { return newShapeConverter(shape) }),
	}
}

func (b *builtin) steps() *Steps {
	var served []string
	for _, version := range b.scheme.PrioritizedVersionsForGroup(b.kind.Group) {
		if other := version.WithKind(b.kind.Kind); !isPrerelease(version.Version) && IsBuiltin(other) && b.server.whyUnserved(other) == nil {
			served = append(served, version.Version)
		}
	}
	return newSteps(b.kind, b.shape, builtinStorage{b}, served)
}

func (c *custom) steps(crd *schema.CRD) *Steps {
	steps := newSteps(c.kind, c.shape, customStorage{c}, crd.Served)
	steps.Resource.Resource, steps.hasConversionWebhook = crd.Plural(), crd.HasConversionWebhook
	return steps
}

// Decode defaults an object, and returns it in the form that the admission plugins take. It does not change its argument.
func (s *Steps) Decode(object map[string]any) (runtime.Object, error) { return s.storage.read(object) }

// Encode returns a decoded object as a policy sees it in one version of the kind. The caller must not change it.
func (s *Steps) Encode(object runtime.Object, version string) (map[string]any, error) {
	target := kschema.GroupVersion{Group: s.kind.Group, Version: version}
	if custom, isCustom := object.(*unstructured.Unstructured); isCustom {
		if version != s.kind.Version {
			if s.hasConversionWebhook {
				return nil, errors.New("only the CRD's webhook can convert it")
			}
			custom = custom.DeepCopy()
			custom.SetAPIVersion(target.String())
		}
		return custom.Object, nil
	}
	external, err := schemeOf(s.kind.Group).ConvertToVersion(object, target)
	if err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(external)
}

// Create prepares and validates a decoded object, and changes it as the server does. The paths are those of stated.
func (s *Steps) Create(object runtime.Object, stated map[string]any, namespace string) []Refusal {
	return admit(s.storage.strategy(), s.kind, object, namespace).refusals(stated, s.kind)
}

// DecodeInto reads and defaults an object as a built-in type, whichever version of that type it states.
func DecodeInto(object map[string]any, into runtime.Object) error {
	if _, undecodable := findMalformed(builtinShape(reflect.TypeOf(into).Elem()), object); len(undecodable) > 0 {
		return fmt.Errorf("%s is malformed", undecodable[0])
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object, into); err != nil {
		return err
	}
	legacyscheme.Scheme.Default(into)
	return nil
}

// Releases returns the minor versions of the oldest and the newest release that the cluster may be.
func (s *Server) Releases() (oldest, newest uint) { return s.candidates() }

// Emulate runs work under the feature gates of the release nearest to 1.minor. The work must not ask for a kind or a verdict.
func Emulate(minor uint, work func()) { emulating(min(max(minor, oldestMinor), newestMinor), work) }
