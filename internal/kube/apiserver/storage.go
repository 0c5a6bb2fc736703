package apiserver

import (
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apiserver/pkg/registry/rest"
)

// storage is the steps of an update that differ between built-in and custom kinds. None changes its argument.
type storage interface {
	// read decodes and defaults an object of any version of the kind.
	read(object map[string]any) (runtime.Object, error)
	// readApplied does so for what a server-side apply has merged.
	readApplied(object map[string]any) (runtime.Object, error)
	// readBack returns an object as a client gets it once it is stored.
	readBack(object runtime.Object) (map[string]any, error)
	strategy() rest.RESTCreateStrategy
	// patchStrategies is nil for a kind that takes no strategic merge patch.
	patchStrategies() strategicpatch.LookupPatchMeta
}

type builtinStorage struct{ *builtin }

func (b builtinStorage) read(object map[string]any) (runtime.Object, error) {
	stated := builtin{scheme: b.scheme, kind: kindOf(object), shape: b.shape}
	if goType := b.scheme.AllKnownTypes()[stated.kind]; goType != nil && stated.kind != b.kind {
		stated.shape = builtinShape(goType)
	}
	// The libraries take minutes over some quantities, which this finds.
	if _, undecodable := findMalformed(stated.shape, object); len(undecodable) > 0 {
		return nil, fmt.Errorf("%s is malformed", undecodable[0])
	}
	return stated.toInternal(object)
}

func (b builtinStorage) readApplied(object map[string]any) (runtime.Object, error) {
	return b.read(object)
}

func (b builtinStorage) strategy() rest.RESTCreateStrategy { return b.builtin.strategy }

func (b builtinStorage) patchStrategies() strategicpatch.LookupPatchMeta {
	if !hasGoTypeInArgoCD(b.kind) {
		return nil
	}
	return strategicpatch.PatchMetaFromStruct{T: b.scheme.AllKnownTypes()[b.kind]}
}

type customStorage struct{ *custom }

// read converts as a CRD with no conversion webhook does.
func (c customStorage) read(object map[string]any) (runtime.Object, error) {
	object = runtime.DeepCopyJSON(object)
	defaulting.PruneNonNullableNullsWithoutDefaults(object, c.version.Structural)
	return c.complete(object)
}

func (c customStorage) readApplied(object map[string]any) (runtime.Object, error) {
	return c.complete(runtime.DeepCopyJSON(object))
}

func (c customStorage) complete(object map[string]any) (runtime.Object, error) {
	object["apiVersion"], object["kind"] = c.kind.ToAPIVersionAndKind()
	pruning.Prune(object, c.version.Structural, true)
	if invalid := objectmeta.Coerce(nil, object, c.version.Structural, true, false); invalid != nil {
		return nil, invalid
	}
	defaulting.Default(object, c.version.Structural)
	if c.webhook != nil {
		c.webhook(object)
	}
	return &unstructured.Unstructured{Object: object}, nil
}

func (c customStorage) readBack(object runtime.Object) (map[string]any, error) {
	return object.(*unstructured.Unstructured).Object, nil
}

func (c customStorage) strategy() rest.RESTCreateStrategy { return c.custom.strategy() }

func (customStorage) patchStrategies() strategicpatch.LookupPatchMeta { return nil }
