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
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

const objectPageSize = 200

// savedKinds are saved whole.
var savedKinds = admission.GuardKinds

var secretKind = kschema.GroupKind{Kind: "Secret"}

// guardReader reads what admission needs.
type guardReader struct {
	*Snapshot
	client  rest.Interface
	served  []resource
	objects map[kschema.GroupKind][]*unstructured.Unstructured
}

func (g *guardReader) read(ctx context.Context) error {
	var forbidden []string
	for _, kind := range savedKinds {
		i := slices.IndexFunc(g.served, func(r resource) bool { return r.Kind.GroupKind() == kind })
		if i < 0 {
			continue
		}
		switch err := g.list(ctx, g.served[i], schema.ParameterQuery{}); {
		case apierrors.IsForbidden(err):
			forbidden = append(forbidden, g.served[i].Resource)
		case err != nil:
			return fmt.Errorf("%s: %w", g.served[i].Resource, err)
		default:
			g.WholeKinds = append(g.WholeKinds, kind)
		}
	}
	if len(forbidden) > 0 {
		g.NotSaved = append(g.NotSaved, strings.Join(forbidden, ", ")+", which the account may not list")
	}
	for _, policyKind := range savedKinds {
		for _, policy := range g.objects[policyKind] {
			if err := g.readParameters(ctx, policy); err != nil {
				return fmt.Errorf("the parameters of %s: %w", policy.GetName(), err)
			}
		}
	}
	g.encode()
	return nil
}

func (g *guardReader) list(ctx context.Context, of resource, query schema.ParameterQuery) error {
	request := func() *rest.Request {
		request := g.client.Get().AbsPath(pathOf(of.Kind.GroupVersion())).NamespaceIfScoped(query.Namespace, of.isNamespaced && query.Namespace != "").Resource(of.Resource)
		if query.Name != "" {
			return request.Param("fieldSelector", "metadata.name="+query.Name)
		}
		return request.Param("labelSelector", query.Selector)
	}
	found, err := list(ctx, request, objectPageSize, func(o unstructured.Unstructured) *unstructured.Unstructured { return stable(&o, of.Kind) }, func(int, int) {})
	g.objects[of.Kind.GroupKind()] = append(g.objects[of.Kind.GroupKind()], found...)
	return err
}

// readParameters saves only the objects that a binding selects, and never a Secret.
func (g *guardReader) readParameters(ctx context.Context, policy *unstructured.Unstructured) error {
	stated := manifest.Field{Value: policy.Object}.Get("spec", "paramKind")
	kind := kschema.FromAPIVersionAndKind(stated.Get("apiVersion").Text(), stated.Get("kind").Text())
	served := slices.IndexFunc(g.served, func(r resource) bool { return r.Kind == kind })
	if !stated.IsSet() || served < 0 || slices.Contains(g.WholeKinds, kind.GroupKind()) {
		return nil
	}
	for _, binding := range g.objects[kschema.GroupKind{Group: policy.GroupVersionKind().Group, Kind: policy.GetKind() + "Binding"}] {
		spec := manifest.Field{Value: binding.Object}.Get("spec")
		var ref registrationv1.ParamRef
		if spec.Get("policyName").Text() != policy.GetName() || !spec.Get("paramRef").IsSet() {
			continue
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(spec.Get("paramRef").Map(), &ref); err != nil {
			return err
		}
		query := admission.ParameterQuery(kind.GroupKind(), &ref)
		if query.Kind == secretKind {
			g.NotSaved = append(g.NotSaved, "the parameters of the binding "+binding.GetName()+", which are Secrets")
			continue
		}
		if slices.Contains(g.Parameters, query) {
			continue
		}
		switch err := g.list(ctx, g.served[served], query); {
		case apierrors.IsForbidden(err):
			g.NotSaved = append(g.NotSaved, "the parameters of the binding "+binding.GetName()+", since the account may not list "+g.served[served].Resource)
		case err != nil:
			return err
		default:
			g.Parameters = append(g.Parameters, query)
		}
	}
	return nil
}

// encode gives each kind a file, in which the objects are in order and appear once.
func (g *guardReader) encode() {
	compare := func(a, b *unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	}
	for kind, objects := range g.objects {
		slices.SortStableFunc(objects, compare)
		name := strings.ToLower(kind.String())
		for _, o := range slices.CompactFunc(objects, func(a, b *unstructured.Unstructured) bool { return compare(a, b) == 0 }) {
			g.Guards[name] = append(append(g.Guards[name], "---\n"...), manifest.YAML(o.Object)...)
			g.GuardCount++
		}
	}
}
