package inventory

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Target names an object that may or may not exist.
type Target struct {
	Kind schema.GroupKind
	Key
}

// TargetOf returns what a reference to an object would name.
func TargetOf(o *manifest.Object) Target { return TargetAt(o.Kind().GroupKind(), KeyOf(o)) }

// TargetAt leaves out the namespace for a kind that has none.
func TargetAt(kind schema.GroupKind, key Key) Target {
	if isClusterWide(kind) {
		key.Namespace = ""
	}
	return Target{kind, key}
}

// FindAll returns the objects at a target, in the order of the input.
func (x Inventory) FindAll(t Target) []*manifest.Object {
	if isClusterWide(t.Kind) {
		return groupedBy(x, t.Kind, (*manifest.Object).Name)[t.Name]
	}
	return x.Copies(t.Kind, t.Key)
}

// Find returns the object at a target, or nil.
func (x Inventory) Find(t Target) *manifest.Object { return last(x.FindAll(t)) }

// MayHold reports whether an object is at the target, or may be once the destination is known.
func (x Inventory) MayHold(t Target) bool {
	if t.Namespace == "" {
		return x.LookUpAnywhere(t.Kind, t.Name) != nil
	}
	return x.Find(t) != nil || x.LookUp(t.Kind, "", t.Name) != nil
}

// Reference is a place where one object names another.
type Reference struct {
	Target
	// At holds the name.
	At manifest.Field
	// Port is the port that is asked of a Service.
	Port manifest.Field
	// Keys are those that a Secret or ConfigMap must have, and SubPaths those that are mounted one by one.
	Keys, SubPaths []manifest.Field
	// IsOptional says that the referring object works without the other, and MayBeAbsent that its author says so.
	IsOptional, MayBeAbsent bool
}

// ReferrerKinds are the kinds in which [ReferencesOf] finds anything.
var ReferrerKinds = slices.Concat(WorkloadKinds, RouteKinds, BindingKinds, []schema.GroupKind{Ingress, Gateway, APIService, Autoscaler, ScaledObject})

// ReferredKinds are the kinds, besides [ReferrerKinds], that references commonly lead to.
var ReferredKinds = []schema.GroupKind{ConfigMap, Secret, ServiceAccount, Claim, Service}

// ReferencesOf returns what an object names.
func ReferencesOf(o *manifest.Object) []Reference {
	var found []Reference
	switch kind, spec := o.Kind().GroupKind(), o.Get("spec"); {
	case kind == StatefulSet:
		// Without the Service the Pods run, and have no DNS names.
		found = append(podReferences(o), Reference{Target: Target{Kind: Service}, At: spec.Get("serviceName"), IsOptional: true})
	case IsWorkload(o):
		found = podReferences(o)
	case slices.Contains(BindingKinds, kind):
		found = bindingReferences(o)
	case kind == Ingress:
		found = ingressReferences(spec)
	case kind == Gateway:
		found = typedReferences(Secret, spec.Select("listeners[].tls.certificateRefs[]"))
	case slices.Contains(RouteKinds, kind):
		backends := spec.Select("rules[].backendRefs[]", "rules[].filters[].requestMirror.backendRef", "rules[].backendRefs[].filters[].requestMirror.backendRef")
		found = slices.Concat(typedReferences(Gateway, spec.Select("parentRefs[]")), typedReferences(Service, backends))
	case kind == APIService:
		found = typedReferences(Service, spec.Select("service"))
	case kind == Autoscaler || kind == ScaledObject:
		found = []Reference{ScaleTargetOf(o)}
	}
	return resolved(o, found)
}

// resolved gives an object's references their names and namespaces, and drops the blank ones.
func resolved(o *manifest.Object, found []Reference) []Reference {
	for i, r := range found {
		found[i].Target = TargetAt(r.Kind, Key{cmp.Or(r.Namespace, o.LiveNamespace()), r.At.Text()})
	}
	return slices.DeleteFunc(found, func(r Reference) bool { return r.Name == "" })
}

// ScaleTargetOf returns the workload of a HorizontalPodAutoscaler or ScaledObject.
func ScaleTargetOf(scaler *manifest.Object) Reference {
	at := scaler.Get("spec", "scaleTargetRef")
	kind := schema.GroupKind{Group: Deployment.Group, Kind: cmp.Or(at.Get("kind").Text(), Deployment.Kind)}
	if apiVersion := at.Get("apiVersion").Text(); apiVersion != "" {
		kind.Group = apiVersion[:max(strings.Index(apiVersion, "/"), 0)]
	}
	return Reference{Target: Target{kind, Key{scaler.LiveNamespace(), at.Get("name").Text()}}, At: at.Get("name")}
}

// ScaledBy returns an autoscaler's target if that is a workload of the input, or nil.
func (x Inventory) ScaledBy(scaler *manifest.Object) *manifest.Object {
	if target := ScaleTargetOf(scaler); slices.Contains(WorkloadKinds, target.Kind) {
		return x.Find(target.Target)
	}
	return nil
}

func referenceTo(kind schema.GroupKind, name manifest.Field) Reference {
	return Reference{Target: Target{Kind: kind}, At: name}
}

func ingressReferences(spec manifest.Field) []Reference {
	var found []Reference
	for _, service := range spec.Select("defaultBackend.service", "rules[].http.paths[].backend.service") {
		reference := referenceTo(Service, service.Get("name"))
		if reference.Port = service.Get("port", "name"); reference.Port.IsBlankText() {
			reference.Port = service.Get("port", "number")
		}
		// AWS's controller reads such a backend from an annotation.
		if reference.Port.Text() != "use-annotation" {
			found = append(found, reference)
		}
	}
	for _, name := range spec.Select("tls[].secretName") {
		// A controller serves its default certificate instead.
		found = append(found, Reference{Target: Target{Kind: Secret}, At: name, IsOptional: true})
	}
	return found
}

// typedReferences reads maps of name, namespace and port, whose group and kind have a default.
func typedReferences(usual schema.GroupKind, entries []manifest.Field) []Reference {
	var found []Reference
	for _, entry := range entries {
		reference := referenceTo(usual, entry.Get("name"))
		if group := entry.Get("group"); group.IsSet() {
			reference.Kind.Group = group.Text()
		}
		reference.Kind.Kind = cmp.Or(entry.Get("kind").Text(), usual.Kind)
		reference.Namespace, reference.Port = entry.Get("namespace").Text(), entry.Get("port")
		found = append(found, reference)
	}
	return found
}
