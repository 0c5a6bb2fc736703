package apiserver

import (
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/preadmit/preadmit/internal/deploy"
)

// storage has the parts of a request that differ between built-in and custom kinds. No method changes its argument.
type storage interface {
	// read decodes and defaults an object of any version of the kind, as it arrives by an apply strategy.
	read(object map[string]any, strategy deploy.Strategy) (runtime.Object, error)
	// readBack returns an object as a client gets it once it is stored.
	readBack(object runtime.Object) (map[string]any, error)
	restStrategy() rest.RESTCreateStrategy
	// patchStrategies is nil for a kind that takes no strategic merge patch.
	patchStrategies() strategicpatch.LookupPatchMeta
}

type builtinStorage struct{ *builtin }

func (b builtinStorage) read(object map[string]any, _ deploy.Strategy) (runtime.Object, error) {
	stated := builtin{scheme: b.scheme, kind: kindOf(object), shape: b.shape}
	if goType := b.scheme.AllKnownTypes()[stated.kind]; goType != nil && stated.kind != b.kind {
		stated.shape = builtinShape(goType)
	}
	if err := checkDecodable(stated.shape, object); err != nil {
		return nil, err
	}
	return stated.toInternal(object)
}

func (b builtinStorage) restStrategy() rest.RESTCreateStrategy { return b.strategy }

func (b builtinStorage) patchStrategies() strategicpatch.LookupPatchMeta {
	if !isInClientGo(b.kind) {
		return nil
	}
	return strategicpatch.PatchMetaFromStruct{T: b.scheme.AllKnownTypes()[b.kind]}
}

type customStorage struct{ *custom }

// read converts as a CRD with no conversion webhook does.
func (c customStorage) read(object map[string]any, strategy deploy.Strategy) (runtime.Object, error) {
	object = runtime.DeepCopyJSON(object)
	if strategy != deploy.ServerSide {
		defaulting.PruneNonNullableNullsWithoutDefaults(object, c.version.Structural)
	}
	object["apiVersion"], object["kind"] = c.kind.ToAPIVersionAndKind()
	pruning.Prune(object, c.version.Structural, true)
	if invalid := objectmeta.Coerce(nil, object, c.version.Structural, true, false); invalid != nil {
		return nil, invalid
	}
	c.setDefaults(object)
	return &unstructured.Unstructured{Object: object}, nil
}

func (c customStorage) readBack(object runtime.Object) (map[string]any, error) {
	return object.(*unstructured.Unstructured).Object, nil
}

func (c customStorage) restStrategy() rest.RESTCreateStrategy { return c.strategy() }

func (customStorage) patchStrategies() strategicpatch.LookupPatchMeta { return nil }
