package testcluster

import (
	"cmp"
	"context"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/process"
)

// Mode is a way to apply an object.
type Mode string

// The two ways of kubectl and Argo CD.
const (
	ClientSide Mode = "client-side"
	ServerSide Mode = "server-side"
)

// Modes lists both.
var Modes = []Mode{ClientSide, ServerSide}

// Applier is the field manager of every apply. Updates have another.
const (
	Applier     = "applier"
	otherWriter = "other-writer"
)

// Serves reports whether the cluster knows the object's kind.
func (c *Cluster) Serves(o object.Object) bool {
	_, err := c.mapper.RESTMapping(o.GroupVersionKind().GroupKind())
	return err == nil
}

// Resources returns the names of the resources and subresources that the cluster serves, by group.
func (c *Cluster) Resources(t *testing.T) map[string][]string {
	t.Helper()
	_, lists, err := c.discoverer.ServerGroupsAndResources()
	check(t, err)
	resources := map[string][]string{}
	for _, list := range lists {
		group := schema.FromAPIVersionAndKind(list.GroupVersion, "").Group
		for _, resource := range list.APIResources {
			resources[group] = append(resources[group], resource.Name)
		}
	}
	return resources
}

// DryRun returns the object as a server-side apply would store it.
func (c *Cluster) DryRun(ctx context.Context, o object.Object) (object.Object, error) {
	return c.applyServerSide(ctx, o, []string{metav1.DryRunAll})
}

// Apply creates or changes an object, and returns it as stored.
func (c *Cluster) Apply(ctx context.Context, mode Mode, o object.Object) (object.Object, error) {
	return c.apply(ctx, mode, o, nil)
}

// Try returns the error that Apply would end in, and changes nothing.
func (c *Cluster) Try(ctx context.Context, mode Mode, o object.Object) error {
	_, err := c.apply(ctx, mode, o, []string{metav1.DryRunAll})
	return err
}

func (c *Cluster) apply(ctx context.Context, mode Mode, o object.Object, dryRun []string) (object.Object, error) {
	if mode == ClientSide {
		return c.applyClientSide(ctx, o, dryRun)
	}
	return c.applyServerSide(ctx, o, dryRun)
}

func (c *Cluster) applyServerSide(ctx context.Context, o object.Object, dryRun []string) (object.Object, error) {
	resource, _, err := c.resourceOf(o)
	if err != nil {
		return nil, err
	}
	return content(resource.Apply(ctx, o.Name(), wrapped(o), metav1.ApplyOptions{FieldManager: Applier, Force: true, DryRun: dryRun}))
}

// Get returns the live object that has o's kind, namespace and name.
func (c *Cluster) Get(ctx context.Context, o object.Object) (object.Object, error) {
	resource, _, err := c.resourceOf(o)
	if err != nil {
		return nil, err
	}
	return content(resource.Get(ctx, o.Name(), metav1.GetOptions{}))
}

// List returns the live objects that have o's kind and namespace.
func (c *Cluster) List(ctx context.Context, o object.Object) ([]object.Object, error) {
	resource, _, err := c.resourceOf(o)
	if err != nil {
		return nil, err
	}
	list, err := resource.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	objects := make([]object.Object, len(list.Items))
	for i, item := range list.Items {
		objects[i] = item.Object
	}
	return objects, nil
}

// Update edits a live object as a controller or a person would, under a field manager other than Applier.
func (c *Cluster) Update(ctx context.Context, o object.Object, edits ...object.Edit) error {
	return c.update(ctx, o, edits)
}

func (c *Cluster) update(ctx context.Context, o object.Object, edits []object.Edit, subresources ...string) error {
	resource, _, err := c.resourceOf(o)
	if err != nil {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := c.Get(ctx, o)
		if err == nil {
			_, err = resource.Update(ctx, wrapped(live.With(edits...)), metav1.UpdateOptions{FieldManager: otherWriter}, subresources...)
		}
		return err
	})
}

// Rediscover finds the kinds whose CRDs someone else has installed.
func (c *Cluster) Rediscover() { c.mapper.Reset() }

// StartDeleting asks for a deletion, and leaves the finalizers to their controllers.
func (c *Cluster) StartDeleting(ctx context.Context, o object.Object) error {
	resource, _, err := c.resourceOf(o)
	if err != nil {
		return err
	}
	return resource.Delete(ctx, o.Name(), metav1.DeleteOptions{})
}

// Delete removes an object if it exists. It clears the finalizers, since no controller will.
func (c *Cluster) Delete(t *testing.T, o object.Object) {
	t.Helper()
	resource, _, err := c.resourceOf(o)
	if err != nil {
		return // Nothing is stored in a version that is not served.
	}
	ctx := t.Context()
	now := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground)}
	process.Await(t, "the end of "+o.String(), func() error {
		err := resource.Delete(ctx, o.Name(), now)
		if err == nil {
			err = c.Update(ctx, o, object.Set("metadata.finalizers", nil))
		}
		if err == nil && o.Kind() == "Namespace" {
			err = c.update(ctx, o, []object.Edit{object.Set("spec.finalizers", nil)}, "finalize")
		}
		if _, lookup := c.Get(ctx, o); !apierrors.IsNotFound(lookup) {
			return fmt.Errorf("it is still there: %w", cmp.Or(err, lookup))
		}
		return nil
	})
}

// InstallCRDs applies CRDs without their conversion webhooks, and waits until their kinds are served.
func (c *Cluster) InstallCRDs(t *testing.T, crds ...object.Object) {
	t.Helper()
	for _, crd := range crds {
		_, err := c.Apply(t.Context(), ServerSide, crd.With(object.Set("spec.conversion", map[string]any{"strategy": "None"})))
		check(t, err)
	}
	for _, crd := range crds {
		kind := schema.GroupKind{Group: crd.At("spec.group").Text(), Kind: crd.At("spec.names.kind").Text()}
		process.Await(t, kind.String(), func() error {
			_, err := c.mapper.RESTMapping(kind)
			if err != nil {
				c.mapper.Reset()
			}
			return err
		})
	}
}

// createSystemNamespaces does not leave them to the server, which makes them in the background,
// and at times never: with no admission plugin that watches Namespaces, their informer may not start.
func (c *Cluster) createSystemNamespaces(t *testing.T) {
	t.Helper()
	for _, name := range []string{"default", "kube-node-lease", "kube-public", "kube-system"} {
		namespace := object.Ref("v1", "Namespace", "", name)
		resource, _, err := c.resourceOf(namespace)
		check(t, err)
		if _, err := resource.Create(t.Context(), wrapped(namespace), metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
			check(t, err)
		}
	}
}

// resourceOf also returns the namespace that the object lands in, which is empty for a cluster-scoped kind.
func (c *Cluster) resourceOf(o object.Object) (resource dynamic.ResourceInterface, namespace string, err error) {
	kind := o.GroupVersionKind()
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, "", err
	}
	if mapping.Scope == meta.RESTScopeNamespace {
		namespace = cmp.Or(o.Namespace(), metav1.NamespaceDefault)
	}
	return c.client.Resource(mapping.Resource).Namespace(namespace), namespace, nil
}

func wrapped(o object.Object) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: o}
}

func content(u *unstructured.Unstructured, err error) (object.Object, error) {
	if err != nil {
		return nil, err
	}
	return u.Object, nil
}
