package admission

import (
	"cmp"
	"errors"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

type parameterKind = registrationv1.ParamKind

// parameters is the objects of one kind that bindings may name.
type parameters struct {
	kind    kschema.GroupVersionKind
	known   *apiserver.Kind
	objects namespaced[parameter]
	// mayBeNamespaced is false for a kind with no schema unless one of its objects has a namespace.
	mayBeNamespaced bool
}

// parameter reads an object when a binding first selects it. It returns nil for one that cannot be read.
type parameter func() runtime.Object

// ParameterQuery returns what a binding asks for, as a snapshot records it.
func ParameterQuery(kind kschema.GroupKind, ref *registrationv1.ParamRef) schema.ParameterQuery {
	return schema.ParameterQuery{Kind: kind, Namespace: ref.Namespace, Name: ref.Name, Selector: selectorOf(ref.Selector).String()}
}

func (c *Chain) parametersOf(stated *parameterKind) *parameters {
	if stated == nil {
		return nil
	}
	if known := c.parameters[*stated]; known != nil {
		return known
	}
	p := &parameters{kind: kschema.FromAPIVersionAndKind(stated.APIVersion, stated.Kind)}
	p.known = c.kind(p.kind)
	objects, err := c.guards.objectsOf(p.kind.GroupKind(), !p.known.ClusterScoped)
	c.err = cmp.Or(c.err, err)
	p.mayBeNamespaced = p.known.Steps != nil && !p.known.ClusterScoped
	var all []guard[parameter]
	for _, o := range objects {
		p.mayBeNamespaced = p.mayBeNamespaced || (p.known.Steps == nil && o.value.Namespace() != "")
		all = append(all, guard[parameter]{o.place, sync.OnceValue(func() runtime.Object { return p.read(o) }), o.source, o.isApplied})
	}
	if p.objects = byNamespace(all); !p.mayBeNamespaced {
		p.objects = namespaced[parameter]{"": all}
	}
	c.parameters[*stated] = p
	return p
}

// read gives a parameter the defaults that it has once it is stored.
func (p *parameters) read(o guard[*manifest.Object]) runtime.Object {
	if o.value.IsEncrypted() {
		return nil
	}
	if p.known.Steps == nil {
		return &unstructured.Unstructured{Object: o.value.Value()}
	}
	decoded, err := p.known.Steps.Decode(o.value.Value())
	if err != nil {
		return nil
	}
	metadataOf(decoded).SetNamespace(o.namespace)
	value, err := p.known.Steps.Encode(decoded, p.kind.Version)
	if err != nil {
		return nil
	}
	return &unstructured.Unstructured{Object: value}
}

var errNoParameters = errors.New("no params found for policy binding with `Deny` parameterNotFoundAction")

// find follows generic.CollectParams, which needs a running informer. A policy with no parameters gets one that is nil.
func (p *parameters) find(r *review, ref *registrationv1.ParamRef) (found []runtime.Object, unknown string, err error) {
	if p == nil || ref == nil {
		return []runtime.Object{nil}, "", nil
	}
	namespace := ""
	switch {
	case p.known.ClusterScoped && ref.Namespace != "":
		return nil, "", errors.New("paramRef.namespace must not be provided for a cluster-scoped `paramKind`")
	case p.mayBeNamespaced && ref.Namespace == "" && r.Known.ClusterScoped:
		return nil, "", errors.New("cannot use namespaced paramRef in policy binding that matches cluster-scoped resources")
	case p.mayBeNamespaced:
		namespace = cmp.Or(ref.Namespace, r.Namespace)
	}
	selector := selectorOf(ref.Selector)
	for _, candidate := range p.objects.in(namespace, r.Destination) {
		if (ref.Name != "" && candidate.name != ref.Name) || (!selector.Empty() && !selector.Matches(labels.Set(candidate.source.Get("metadata", "labels").TextMap()))) {
			continue
		}
		value := candidate.value()
		if value == nil {
			return nil, "has a parameter that cannot be read", nil
		}
		found = append(found, value)
	}
	switch {
	case len(found) > 0:
		return found, "", nil
	case (p.mayBeNamespaced && namespace == "") || !r.chain.guards.Cluster.Held.HasAll(ParameterQuery(p.kind.GroupKind(), ref)):
		return nil, "takes a " + p.kind.Kind + " as its parameter, which is not known", nil
	case ref.ParameterNotFoundAction != nil && *ref.ParameterNotFoundAction == registrationv1.DenyAction:
		return nil, "", errNoParameters
	}
	return nil, "", nil
}
