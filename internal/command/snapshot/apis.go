package snapshot

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/preadmit/preadmit/internal/kube/admission"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/lib/parallel"
)

// resource is a served kind in one version.
type resource struct {
	schema.API
	isNamespaced bool
}

// discover returns what is served, each group's preferred version first. It is nil if the account may not ask.
func (s *Snapshot) discover(ctx context.Context, client rest.Interface) ([]resource, error) {
	var groups metav1.APIGroupList
	if err := decode(ctx, client.Get().AbsPath("/apis"), &groups); apierrors.IsForbidden(err) {
		s.NotSaved = append(s.NotSaved, "the served APIs and the admission objects, since the account may not get /apis")
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	versions := []kschema.GroupVersion{{Version: "v1"}}
	for _, group := range groups.Groups {
		for _, version := range group.Versions {
			versions = append(versions, kschema.GroupVersion{Group: group.Name, Version: version.Version})
		}
	}
	lists := make([]metav1.APIResourceList, len(versions))
	failures := make([]error, len(versions))
	get := func(i int) { failures[i] = decode(ctx, client.Get().AbsPath(pathOf(versions[i])), &lists[i]) }
	if err := parallel.Each(ctx, len(versions), get); err != nil {
		return nil, err
	}
	var served []resource
	for i, version := range versions {
		if failures[i] != nil {
			// An aggregated API server is often down. That is an error only for a group with admission objects.
			if slices.ContainsFunc(admission.Kinds, func(kind kschema.GroupKind) bool { return kind.Group == version.Group }) {
				return nil, failures[i]
			}
			s.APIs = append(s.APIs, schema.API{Kind: version.WithKind("")})
			s.NotSaved = append(s.NotSaved, "the kinds of "+version.String()+", which does not answer")
		}
		for _, one := range lists[i].APIResources {
			if !strings.Contains(one.Name, "/") { // That would be a subresource.
				api := schema.API{Kind: version.WithKind(one.Kind), Resource: one.Name}
				s.APIs = append(s.APIs, api)
				served = append(served, resource{api, one.Namespaced})
			}
		}
	}
	return served, nil
}
