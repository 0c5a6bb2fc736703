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
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/storage"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
)

// review is one request on its way through the chain.
type review struct {
	Request
	chain    *Chain
	assumed  circumstances
	resource schema.GroupVersionResource
	// object and old are as the plugins take them, which change object.
	object, old runtime.Object
	// views has them as policies take them, by version. A change to object empties it.
	views map[string]*admission.VersionedAttributes

	// target and base place a controller's request within its parent's.
	target Target
	base   manifest.Path

	findings []Finding
	// doubt says why what is refused from here on may not be.
	doubt string
	// lastMutator answers for an object that is invalid only once it is changed.
	lastMutator Finding
	// lastPolicy names the last mutating policy that has changed the object.
	lastPolicy string
	// applied has the object as each mutating policy left it.
	applied map[*mutatingPolicy]runtime.Object
	// hidesValues says that the object may hold a Secret's values, in any field.
	hidesValues bool
}

// start returns nil for an object that cannot be decoded, which is for validation to report.
func (c *Chain) start(assumed circumstances, request Request) *review {
	r := &review{Request: request, chain: c, assumed: assumed, resource: c.resourceOf(request), applied: map[*mutatingPolicy]runtime.Object{}}
	var objectErr, oldErr error
	if r.object, objectErr = r.decode(request.Object); request.Old != nil {
		r.old, oldErr = r.decode(request.Old)
	}
	if objectErr != nil || oldErr != nil {
		return nil
	}
	metadataOf(r.object).SetNamespace(r.requestNamespace())
	if r.old != nil {
		metadataOf(r.old).SetNamespace(r.requestNamespace())
		metadataOf(r.old).SetResourceVersion("1") // A quota takes an update without one for a create.
	}
	r.mark()
	return r
}

func (r *review) decode(object map[string]any) (runtime.Object, error) {
	if r.Known.Steps == nil {
		return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(object)}, nil
	}
	return r.Known.Steps.Decode(object)
}

func (r *review) encode(object runtime.Object, version string) (map[string]any, error) {
	if r.Known.Steps == nil {
		return object.(*unstructured.Unstructured).Object, nil
	}
	return r.Known.Steps.Encode(object, version)
}

func metadataOf(object runtime.Object) metav1.Object {
	metadata, _ := meta.Accessor(object) // Every stored kind has metadata.
	return metadata
}

// requestNamespace stands in for one that is not known. Nothing that reads the stand-in is evaluated.
func (r *review) requestNamespace() string {
	if r.Known.ClusterScoped {
		return ""
	}
	return cmp.Or(r.Namespace, metav1.NamespaceDefault)
}

// run follows AllOrderedPlugins in k8s.io/kubernetes/pkg/kubeapiserver/options.
func (r *review) run() []Finding {
	r.mutate()
	if !r.validate() {
		return r.findings
	}
	r.checkLimitRanges()
	r.checkPodSecurity()
	r.checkOverhead()
	r.checkPolicies()
	r.callWebhooks(r.chain.validatingWebhooks)
	r.checkQuotas()
	for _, g := range r.chain.unreadable {
		if r.target == Itself && (g.namespace == "" || g.namespace == r.Namespace) {
			r.add(Finding{Plugin: ValidatingPolicy, Effect: NotEvaluated, Message: g.value})
		}
	}
	return r.findings
}

func (r *review) mutate() {
	r.doubtWrittenOld()
	r.runMutatingPlugins()
	if r.applyPolicies() {
		// The plugins are asked again, and so give a container that a policy has added its defaults.
		r.runMutatingPlugins()
		r.reapplyPolicies()
	}
	r.callWebhooks(r.chain.mutatingWebhooks)
}

func (r *review) runMutatingPlugins() {
	if r.old != nil {
		return
	}
	r.views = nil
	switch object := r.object.(type) {
	case *core.Pod:
		r.setLimitDefaults(object)
		r.mountToken(object)
		r.setPriority(object)
		r.setTolerations()
		r.setRuntimeClass(object)
	default:
		r.chain.classes.setDefault(object)
		protectStorage(object)
	}
}

// protectStorage does the work of the plugin StorageObjectInUseProtection.
func protectStorage(object runtime.Object) {
	var finalizer string
	switch object.(type) {
	case *core.PersistentVolumeClaim:
		finalizer = "kubernetes.io/pvc-protection"
	case *core.PersistentVolume:
		finalizer = "kubernetes.io/pv-protection"
	case *storage.VolumeAttributesClass:
		finalizer = "kubernetes.io/vac-protection"
	}
	if metadata := metadataOf(object); finalizer != "" && !slices.Contains(metadata.GetFinalizers(), finalizer) {
		metadata.SetFinalizers(append(metadata.GetFinalizers(), finalizer))
	}
}

// validate reports what mutation has made invalid, and returns false for an object that was so before.
func (r *review) validate() bool {
	if r.old != nil || r.Known.Steps == nil {
		return true
	}
	r.views = nil
	refusals := r.Known.Steps.Create(r.object, r.Object, r.requestNamespace())
	if len(refusals) == 0 {
		return true
	}
	unchanged := r.chain.start(r.assumed, r.Request).object
	before := r.Known.Steps.Create(unchanged, r.Object, r.requestNamespace())
	for _, refusal := range refusals {
		isOld := slices.ContainsFunc(before, func(other apiserver.Refusal) bool { return slices.Equal(other.Path, refusal.Path) })
		if r.lastMutator.Message != "" && !isOld {
			r.refuse(r.lastMutator.Plugin, refusal.Path, "%s, %s", r.lastMutator.Message, refusal.Message)
		}
	}
	return len(before) == 0 || r.target == Itself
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

func (r *review) add(f Finding) {
	if f.Message = oneLine(f.Message); r.hidesValues && f.Effect != NotEvaluated {
		f.Path, f.Message = nil, "the server objects to it once a policy that sees a Secret has changed it, in words that may quote the Secret"
	}
	if f.Effect == Refused {
		f.Doubt = cmp.Or(f.Doubt, r.doubt)
	}
	if !slices.ContainsFunc(r.findings, func(other Finding) bool { return other.Message == f.Message && slices.Equal(other.Path, f.Path) }) {
		r.findings = append(r.findings, f)
	}
}

func (r *review) refuse(plugin Plugin, path manifest.Path, format string, args ...any) {
	r.add(Finding{Plugin: plugin, Path: path, Message: fmt.Sprintf(format, args...)})
}

// reasonOf leaves out the name with which a plugin's refusal starts, which for a workload's Pod is made up.
func reasonOf(err error) string {
	if _, reason, found := strings.Cut(err.Error(), " is forbidden: "); found {
		return reason
	}
	return err.Error()
}

// stated returns a field as the request has it, before any change.
func (r *review) stated(keys ...string) manifest.Field {
	return manifest.Field{Value: r.Object, Exists: true}.Get(keys...)
}

// containers returns those that a Pod states, in the order in which the server's messages name them.
func (r *review) containers() []manifest.Field {
	return append(r.stated("spec", "initContainers").Items(), r.stated("spec", "containers").Items()...)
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
