package admission

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

// parameters is the objects of one kind that bindings may name.
type parameters struct {
	name    kschema.GroupVersionKind
	kind    *apiserver.Kind
	objects namespaced[parameter]
	// mayBeNamespaced is false for a kind with no schema unless one of its objects has a namespace.
	mayBeNamespaced bool
}

// parameter reads an object when a binding first selects it. It returns nil for one that cannot be read.
type parameter func() runtime.Object

// ParameterQuery returns what a binding asks for, as a snapshot records it.
func ParameterQuery(kind kschema.GroupKind, ref *registrationv1.ParamRef) state.ParameterQuery {
	return state.ParameterQuery{Kind: kind, Namespace: ref.Namespace, Name: ref.Name, Selector: selectorOf(ref.Selector).String()}
}

func (c *Chain) parametersOf(stated *registrationv1.ParamKind) *parameters {
	if stated == nil {
		return nil
	}
	p, _ := c.parameters.Get(*stated, func() (*parameters, error) {
		return loadParameters(c, kschema.FromAPIVersionAndKind(stated.APIVersion, stated.Kind)), nil
	})
	return p
}

func loadParameters(c *Chain, name kschema.GroupVersionKind) *parameters {
	p := &parameters{name: name, kind: c.kind(name)}
	all := entriesOf[parameter](c, name.GroupKind(), !p.kind.ClusterScoped)
	for i, e := range all {
		all[i].value = sync.OnceValue(func() runtime.Object { return p.read(e.source, e.namespace) })
	}
	p.mayBeNamespaced = !p.kind.ClusterScoped
	if p.kind.Endpoint == nil {
		p.mayBeNamespaced = slices.ContainsFunc(all, func(e entry[parameter]) bool { return e.source.Namespace() != "" })
	}
	p.objects = namespaced[parameter]{"": all}
	if p.mayBeNamespaced {
		p.objects = byNamespace(all)
	}
	return p
}

// read gives a parameter the defaults that it has once it is stored.
func (p *parameters) read(o *manifest.Object, namespace string) runtime.Object {
	if o.IsEncrypted() {
		return nil
	}
	if p.kind.Endpoint == nil {
		return &unstructured.Unstructured{Object: o.Value()}
	}
	decoded, err := p.kind.Endpoint.Decode(o.Value())
	if err != nil {
		return nil
	}
	metadataOf(decoded).SetNamespace(namespace)
	value, err := p.kind.Endpoint.Encode(decoded, p.name.Version)
	if err != nil {
		return nil
	}
	return &unstructured.Unstructured{Object: value}
}

var errNoParameters = errors.New("no params found for policy binding with `Deny` parameterNotFoundAction")

// find follows the server's generic.CollectParams, which itself needs a running informer. A policy with no parameters gets one nil.
// unknown is a clause that says why the parameters are not known, or "".
func (p *parameters) find(r *review, ref *registrationv1.ParamRef) (found []runtime.Object, unknown string, err error) {
	if p == nil || ref == nil {
		return []runtime.Object{nil}, "", nil
	}
	namespace := ""
	switch {
	case p.kind.ClusterScoped && ref.Namespace != "":
		return nil, "", errors.New("paramRef.namespace must not be provided for a cluster-scoped `paramKind`")
	case p.mayBeNamespaced && ref.Namespace == "" && r.Type.ClusterScoped:
		return nil, "", errors.New("cannot use namespaced paramRef in policy binding that matches cluster-scoped resources")
	case p.mayBeNamespaced:
		namespace = cmp.Or(ref.Namespace, r.Namespace)
	}
	selector := selectorOf(ref.Selector)
	for _, candidate := range p.objects.in(namespace, r.Destination) {
		isNamed := ref.Name == "" || candidate.name == ref.Name
		if !isNamed || (!selector.Empty() && !selector.Matches(labels.Set(candidate.source.Get("metadata", "labels").TextMap()))) {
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
	case (p.mayBeNamespaced && namespace == "") || !r.chain.config.Cluster.Snapshot.HasAll(ParameterQuery(p.name.GroupKind(), ref)):
		return nil, "takes a " + p.name.Kind + " as its parameter, which is not known", nil
	case ref.ParameterNotFoundAction != nil && *ref.ParameterNotFoundAction == registrationv1.DenyAction:
		return nil, "", errNoParameters
	}
	return nil, "", nil
}
