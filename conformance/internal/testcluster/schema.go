package testcluster

import (
	"fmt"
	"path"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/openapi3"
	"k8s.io/client-go/util/retry"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

const kindExtension = "x-kubernetes-group-version-kind"

// Schema is what the server publishes about a kind.
type Schema struct {
	Root *spec.Schema

	components          map[string]*spec.Schema
	takesStrategicPatch bool
}

// Resolve follows a reference to another schema.
func (s *Schema) Resolve(node *spec.Schema) *spec.Schema {
	if len(node.AllOf) == 1 && len(node.Type) == 0 {
		node = &node.AllOf[0]
	}
	if target := s.components[path.Base(node.Ref.String())]; target != nil {
		return target
	}
	return node
}

// Schema waits for the kind's OpenAPI, which for a new CRD comes a moment after the kind is served.
func (c *Cluster) Schema(kind schema.GroupVersionKind) (*Schema, error) {
	c.schemasLock.Lock()
	defer c.schemasLock.Unlock()
	if c.schemas[kind] != nil {
		return c.schemas[kind], nil
	}
	err := retry.OnError(wait.Backoff{Steps: 120, Duration: time.Second / 2}, func(error) bool { return true }, func() error {
		document, err := openapi3.NewRoot(c.discoverer.OpenAPIV3()).GVSpec(kind.GroupVersion())
		if err == nil {
			c.schemas[kind], err = schemaIn(document, kind)
		}
		return err
	})
	return c.schemas[kind], err
}

func schemaIn(document *spec3.OpenAPI, kind schema.GroupVersionKind) (*Schema, error) {
	found := &Schema{components: document.Components.Schemas}
	for _, component := range found.components {
		var kinds []schema.GroupVersionKind
		if component.Extensions.GetObject(kindExtension, &kinds) == nil && slices.Contains(kinds, kind) {
			found.Root = component
		}
	}
	if found.Root == nil {
		return nil, fmt.Errorf("the server publishes no schema for %s", kind)
	}
	for _, route := range document.Paths.Paths {
		var patched schema.GroupVersionKind
		if route.Patch != nil && route.Patch.Extensions.GetObject(kindExtension, &patched) == nil && patched == kind {
			_, found.takesStrategicPatch = route.Patch.RequestBody.Content[string(types.StrategicMergePatchType)]
		}
	}
	return found, nil
}
