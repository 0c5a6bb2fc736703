package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/preadmit/preadmit/internal/kube/admission"
	"github.com/preadmit/preadmit/internal/kube/kyverno"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

const objectPageSize = 200

var (
	secretKind    = kschema.GroupKind{Kind: "Secret"}
	configMapKind = kschema.GroupKind{Kind: "ConfigMap"}
)

// admissionReader reads every admission object, and the parameters that the bindings of policies select.
type admissionReader struct {
	*Snapshot
	client  rest.Interface
	served  []resource
	objects map[kschema.GroupKind][]*unstructured.Unstructured
}

func (a *admissionReader) read(ctx context.Context) error {
	var forbidden []string
	for _, kind := range admission.Kinds {
		i := slices.IndexFunc(a.served, func(r resource) bool { return r.Kind.GroupKind() == kind })
		if i < 0 {
			continue
		}
		switch err := a.list(ctx, a.served[i], state.ParameterQuery{}); {
		case apierrors.IsForbidden(err):
			forbidden = append(forbidden, a.served[i].Resource)
		case err != nil:
			return fmt.Errorf("%s: %w", a.served[i].Resource, err)
		default:
			a.CompleteKinds = append(a.CompleteKinds, kind)
		}
	}
	if len(forbidden) > 0 {
		a.NotSaved = append(a.NotSaved, strings.Join(forbidden, ", ")+", which the account may not list")
	}
	for _, policyKind := range admission.Kinds {
		for _, policy := range a.objects[policyKind] {
			if err := a.readParameters(ctx, policy); err != nil {
				return fmt.Errorf("the parameters of %s: %w", policy.GetName(), err)
			}
		}
	}
	if err := a.readKyvernoConfig(ctx); err != nil {
		return fmt.Errorf("the ConfigMap %s: %w", kyverno.ConfigName, err)
	}
	a.encode()
	return nil
}

// readKyvernoConfig saves the one ConfigMap that says which objects Kyverno leaves alone.
func (a *admissionReader) readKyvernoConfig(ctx context.Context) error {
	configMaps := slices.IndexFunc(a.served, func(r resource) bool { return r.Kind.GroupKind() == configMapKind })
	hasObjects := func(kind kschema.GroupKind) bool { return len(a.objects[kind]) > 0 }
	if configMaps < 0 || !slices.ContainsFunc(kyverno.Kinds, hasObjects) {
		return nil
	}
	err := a.list(ctx, a.served[configMaps], state.ParameterQuery{Name: kyverno.ConfigName})
	if apierrors.IsForbidden(err) {
		a.NotSaved = append(a.NotSaved, "Kyverno's ConfigMap, which the account may not list")
		return nil
	}
	return err
}

func (a *admissionReader) list(ctx context.Context, of resource, query state.ParameterQuery) error {
	request := func() *rest.Request {
		request := a.client.Get().AbsPath(pathOf(of.Kind.GroupVersion())).
			NamespaceIfScoped(query.Namespace, of.isNamespaced && query.Namespace != "").Resource(of.Resource)
		if query.Name != "" {
			return request.Param("fieldSelector", "metadata.name="+query.Name)
		}
		return request.Param("labelSelector", query.Selector)
	}
	keep := func(o unstructured.Unstructured) *unstructured.Unstructured { return stable(&o, of.Kind) }
	found, err := list(ctx, request, objectPageSize, keep, func(int, int) {})
	a.objects[of.Kind.GroupKind()] = append(a.objects[of.Kind.GroupKind()], found...)
	return err
}

// readParameters saves only the objects that a binding selects, and never a Secret.
func (a *admissionReader) readParameters(ctx context.Context, policy *unstructured.Unstructured) error {
	stated := manifest.Field{Value: policy.Object}.Get("spec", "paramKind")
	kind := kschema.FromAPIVersionAndKind(stated.Get("apiVersion").Text(), stated.Get("kind").Text())
	served := slices.IndexFunc(a.served, func(r resource) bool { return r.Kind == kind })
	if !stated.IsSet() || served < 0 || slices.Contains(a.CompleteKinds, kind.GroupKind()) {
		return nil
	}
	for _, binding := range a.objects[kschema.GroupKind{Group: policy.GroupVersionKind().Group, Kind: policy.GetKind() + "Binding"}] {
		spec := manifest.Field{Value: binding.Object}.Get("spec")
		var ref registrationv1.ParamRef
		if spec.Get("policyName").Text() != policy.GetName() || !spec.Get("paramRef").IsSet() {
			continue
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(spec.Get("paramRef").Map(), &ref); err != nil {
			return err
		}
		query := admission.ParameterQuery(kind.GroupKind(), &ref)
		subject := "the parameters of the binding " + binding.GetName()
		if query.Kind == secretKind {
			a.NotSaved = append(a.NotSaved, subject+", which are Secrets")
			continue
		}
		if slices.Contains(a.Parameters, query) {
			continue
		}
		switch err := a.list(ctx, a.served[served], query); {
		case apierrors.IsForbidden(err):
			a.NotSaved = append(a.NotSaved, subject+", since the account may not list "+a.served[served].Resource)
		case err != nil:
			return err
		default:
			a.Parameters = append(a.Parameters, query)
		}
	}
	return nil
}

// encode gives each kind a file, in which the objects are in order and appear once.
func (a *admissionReader) encode() {
	compare := func(a, b *unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	}
	for kind, objects := range a.objects {
		slices.SortStableFunc(objects, compare)
		name := strings.ToLower(kind.String())
		for _, o := range slices.CompactFunc(objects, func(a, b *unstructured.Unstructured) bool { return compare(a, b) == 0 }) {
			a.AdmissionObjects[name] = append(append(a.AdmissionObjects[name], "---\n"...), manifest.YAML(o.Object)...)
			a.ObjectCount++
		}
	}
}
