package inventory

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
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
	if isClusterScoped(kind) {
		key.Namespace = ""
	}
	return Target{kind, key}
}

// IsClusterScoped reports whether the target's kind has no namespace.
func (t Target) IsClusterScoped() bool { return isClusterScoped(t.Kind) }

// FindAll returns the objects at a target, in the order of the input.
func (x Inventory) FindAll(t Target) []*manifest.Object {
	if isClusterScoped(t.Kind) {
		return x.Named(t.Kind, t.Name)
	}
	return x.Copies(t.Kind, t.Key)
}

// Find returns the object at a target, or nil.
func (x Inventory) Find(t Target) *manifest.Object { return last(x.FindAll(t)) }

// MayHave reports whether the target is among the objects, or may be once the destination namespace is known.
func (x Inventory) MayHave(t Target) bool {
	if t.Namespace == "" {
		return x.LookUpAnywhere(t.Kind, t.Name) != nil
	}
	return x.Find(t) != nil || x.LookUp(t.Kind, "", t.Name) != nil
}

// Reference is a place where one object names another.
type Reference struct {
	Target
	// At is the field with the name.
	At manifest.Field
	// Port is the port that is asked of a Service.
	Port manifest.Field
	// Keys are those that a Secret or ConfigMap must have, and SubPaths those that are mounted one by one.
	Keys, SubPaths []manifest.Field
	// IsOptional says that the referring object works without the target. MayBeAbsent says that it is marked optional: true.
	IsOptional, MayBeAbsent bool
}

// ReferrerKinds are the kinds in which [ReferencesOf] finds anything.
var ReferrerKinds = slices.Concat(WorkloadKinds, RouteKinds, BindingKinds,
	[]schema.GroupKind{Ingress, Gateway, APIService, Autoscaler, ScaledObject})

// ReferredKinds are the kinds, besides [ReferrerKinds], that references commonly lead to.
var ReferredKinds = []schema.GroupKind{ConfigMap, Secret, ServiceAccount, Claim, Service}

// ReferencesOf returns what an object names.
func ReferencesOf(o *manifest.Object) []Reference {
	var found []Reference
	spec := o.Get("spec")
	switch kind := o.Kind().GroupKind(); {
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
		backends := spec.Select("rules[].backendRefs[]", "rules[].filters[].requestMirror.backendRef",
			"rules[].backendRefs[].filters[].requestMirror.backendRef")
		found = slices.Concat(typedReferences(Gateway, spec.Select("parentRefs[]")), typedReferences(Service, backends))
	case kind == APIService:
		found = typedReferences(Service, spec.Select("service"))
	case kind == Autoscaler || kind == ScaledObject:
		found = []Reference{ScaleTargetOf(o)}
	}
	return resolved(o, found)
}

// resolved fills in the name and namespace of each reference, and drops those with no name.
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
		reference.Port = service.Get("port", "name")
		if reference.Port.IsBlankText() {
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

// typedReferences reads Gateway-style references: maps of name, namespace and port, with an optional group and kind.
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

// BindingKinds give a role to subjects.
var BindingKinds = []schema.GroupKind{{Group: rbacv1.GroupName, Kind: "RoleBinding"}, {Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}}

// bindingReferences leaves out the roles and ServiceAccounts that every cluster has.
func bindingReferences(binding *manifest.Object) []Reference {
	var found []Reference
	kind, name := binding.Get("roleRef", "kind").Text(), binding.Get("roleRef", "name")
	isBuiltIn := strings.HasPrefix(name.Text(), "system:") || slices.Contains([]string{"cluster-admin", "admin", "edit", "view"}, name.Text())
	if kind == Role.Kind || (kind == ClusterRole.Kind && !isBuiltIn) {
		found = append(found, referenceTo(schema.GroupKind{Group: Role.Group, Kind: kind}, name))
	}
	accounts := slices.DeleteFunc(binding.Get("subjects").Items(), func(subject manifest.Field) bool {
		return subject.Get("kind").Text() != ServiceAccount.Kind || subject.Get("name").Text() == "default"
	})
	return append(found, typedReferences(ServiceAccount, accounts)...)
}

// DependentKinds are the kinds in which [DependenciesOf] finds anything. DependencyKinds are what it finds, besides Secrets.
var (
	DependentKinds  = []schema.GroupKind{Certificate, Issuer, ExternalSecret}
	DependencyKinds = []schema.GroupKind{Issuer, ClusterIssuer, SecretStore, ClusterSecretStore}
)

// DependenciesOf returns what an operator's object cannot become Ready without: its issuer, its CA's Secret or its stores.
func DependenciesOf(o *manifest.Object) []Reference {
	var found []Reference
	add := func(usual schema.GroupKind, at manifest.Field) {
		kind := schema.GroupKind{Group: cmp.Or(at.Get("group").Text(), usual.Group), Kind: cmp.Or(at.Get("kind").Text(), usual.Kind)}
		found = append(found, referenceTo(kind, at.Get("name")))
	}
	spec := o.Get("spec")
	switch o.Kind().GroupKind() {
	case Certificate:
		add(Issuer, spec.Get("issuerRef"))
	case Issuer:
		found = append(found, referenceTo(Secret, spec.Get("ca", "secretName")))
	case ExternalSecret:
		for _, entry := range spec.Select("data[]", "dataFrom[]") {
			if source := entry.Get("sourceRef"); source.IsSet() {
				add(SecretStore, source.Get("storeRef"))
			} else {
				add(SecretStore, spec.Get("secretStoreRef"))
			}
		}
	}
	return resolved(o, found)
}
