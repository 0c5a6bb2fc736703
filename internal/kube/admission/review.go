package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// review is one request on its way through the steps, in one scenario.
type review struct {
	Request
	chain    *Chain
	assumed  scenario
	resource schema.GroupVersionResource
	// object and old are in the form that the plugins take. The steps change object.
	object, old runtime.Object
	// views has them in the form that policies take, by version. Empty it after a change to object.
	views map[string]*admission.VersionedAttributes
	// skipsBuiltins leaves mutation to the dynamic steps.
	skipsBuiltins bool

	// target and base place a controller's request within its parent's.
	target Target
	base   manifest.Path

	findings []Finding
	// Certainty is passed to every refusal from here on. A step that may have changed the object unseen adds a doubt.
	apiserver.Certainty
	// question is what the kyverno program has said of the request, or nil.
	question *question
	// mayComplete names a step that was not evaluated, and that is there to change objects of this very kind.
	mayComplete string
	// lastChange is blamed if the object is invalid only after mutation.
	lastChange change
	// mayHaveSecret says that a Secret's values may have been copied into any field of the object.
	mayHaveSecret bool
}

// change says which step has changed an object.
type change struct {
	plugin Plugin
	// description opens the message of a refusal.
	description string
	// by names the policy, if one made the change.
	by string
}

func (c *Chain) newReview(request Request) *review {
	return &review{Request: request, chain: c, resource: c.resourceOf(request)}
}

// start returns nil for an object that cannot be decoded, which is for validation to report.
func (c *Chain) start(assumed scenario, request Request) *review {
	r := c.newReview(request)
	r.assumed = assumed
	var err error
	if r.object, err = r.decode(request.Object); err != nil {
		return nil
	}
	metadataOf(r.object).SetNamespace(r.requestNamespace())
	if request.Old != nil {
		if r.old, err = r.decode(request.Old); err != nil {
			return nil
		}
		metadataOf(r.old).SetNamespace(r.requestNamespace())
		metadataOf(r.old).SetResourceVersion("1") // Without one, a quota counts the update as a create.
	}
	r.mark()
	return r
}

// mayMatch reports whether a test passes for the resource of the request, or for that of a child.
func (r *review) mayMatch(test func(schema.GroupResource) bool) bool {
	return test(r.resource.GroupResource()) ||
		(r.makesPods() && test(schema.GroupResource{Resource: "pods"})) ||
		(r.Kind.Kind == "StatefulSet" && test(schema.GroupResource{Resource: "persistentvolumeclaims"}))
}

func (r *review) decode(object map[string]any) (runtime.Object, error) {
	if r.Type.Endpoint == nil {
		return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(object)}, nil
	}
	return r.Type.Endpoint.Decode(object)
}

func (r *review) encode(object runtime.Object, version string) (map[string]any, error) {
	if r.Type.Endpoint == nil {
		return object.(*unstructured.Unstructured).Object, nil
	}
	return r.Type.Endpoint.Encode(object, version)
}

func metadataOf(object runtime.Object) metav1.Object {
	metadata, _ := meta.Accessor(object) // Every stored kind has metadata.
	return metadata
}

// requestNamespace uses a placeholder for a namespace that is not known. An expression that would read it is not evaluated.
func (r *review) requestNamespace() string {
	if r.Type.ClusterScoped {
		return ""
	}
	return cmp.Or(r.Namespace, metav1.NamespaceDefault)
}

func (r *review) operation() admission.Operation {
	if r.old != nil {
		return admission.Update
	}
	return admission.Create
}

func (r *review) attributes() admission.Attributes { return r.attributesFor(r.operation(), r.resource) }

func (r *review) attributesFor(operation admission.Operation, resource schema.GroupVersionResource) admission.Attributes {
	name, namespace := metadataOf(r.object).GetName(), r.requestNamespace()
	if r.Kind.GroupKind() == namespaceKind {
		namespace = name
	}
	return admission.NewAttributesRecord(r.object, r.old, r.Kind, namespace, name, resource, "", operation, nil, false, &user.DefaultInfo{})
}

// view returns the request as a policy sees it in one version of the kind.
func (r *review) view(version string) (*admission.VersionedAttributes, error) {
	if view := r.views[version]; view != nil {
		return view, nil
	}
	view := &admission.VersionedAttributes{Attributes: r.attributes(), VersionedKind: r.Kind.GroupKind().WithVersion(version)}
	for into, object := range map[*admission.LazyObject]runtime.Object{&view.VersionedObject: r.object, &view.VersionedOldObject: r.old} {
		if object == nil {
			continue
		}
		value, err := r.encode(object, version)
		if err != nil {
			return nil, err
		}
		into.Set(&unstructured.Unstructured{Object: value})
	}
	if r.views == nil {
		r.views = map[string]*admission.VersionedAttributes{}
	}
	r.views[version] = view
	return view, nil
}

// add records a finding once, on one line, and masked if it may quote a Secret.
func (r *review) add(f Finding) {
	const longest = 600
	f.Message = redact.Shorten(strings.Join(strings.Fields(f.Message), " "), longest)
	if r.mayHaveSecret && f.Effect != NotEvaluated {
		f.Path = nil
		f.Message = "the server objects to it once a policy that sees a Secret has changed it, in words that may quote the Secret"
	}
	if f.Effect == Refused {
		f.AddDoubt(r.Doubt)
	}
	if !slices.ContainsFunc(r.findings, func(other Finding) bool { return other.Message == f.Message && slices.Equal(other.Path, f.Path) }) {
		r.findings = append(r.findings, f)
	}
}

// mayBeChangedBy records a mutating step that matches and is not evaluated.
func (r *review) mayBeChangedBy(name string, s scope) {
	r.AddDoubt(name + " may change it first")
	if s.names(r.resource.GroupResource()) {
		r.mayComplete = cmp.Or(r.mayComplete, name)
	}
}

func (r *review) refuse(plugin Plugin, path manifest.Path, format string, args ...any) {
	r.add(Finding{Plugin: plugin, Path: path, Message: fmt.Sprintf(format, args...)})
}

// stated returns a field as the request has it, before any change.
func (r *review) stated(keys ...string) manifest.Field {
	return manifest.Field{Value: r.Object, Exists: true}.Get(keys...)
}

// containers returns those in the Pod as it was sent, in the order in which the server's messages name them.
func (r *review) containers() []manifest.Field {
	return append(r.stated("spec", "initContainers").Items(), r.stated("spec", "containers").Items()...)
}

// inOrder returns the items of a step that the server takes in no fixed order, in the order that the scenario assumes.
func inOrder[T any](r *review, items []T) []T {
	if r.assumed.isReversed {
		items = slices.Clone(items)
		slices.Reverse(items)
	}
	return items
}

// inContainer returns a path in the container of that name, or the Pod's spec for one that admission has added.
func (r *review) inContainer(name string, keys ...string) manifest.Path {
	for _, container := range r.containers() {
		if container.Get("name").Text() == name {
			return container.Get(keys...).Path
		}
	}
	return manifest.Keys("spec")
}
