package apiserver

import (
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	smd "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/preadmit/preadmit/internal/kube/schema"
)

// fieldOwners merges as a server-side apply does, with the server's own field manager.
type fieldOwners struct {
	kind    kschema.GroupVersionKind
	manager *managedfields.FieldManager
}

func newFieldOwners(kind kschema.GroupVersionKind, types managedfields.TypeConverter) (fieldOwners, error) {
	manager, err := managedfields.NewDefaultCRDFieldManager(types, asIs{}, asIs{}, asIs{}, kind, kind.GroupVersion(), "", nil)
	return fieldOwners{kind, manager}, err
}

// ofApplied returns the managed fields that applying an object leaves behind.
func (f fieldOwners) ofApplied(applied map[string]any, applier string) ([]metav1.ManagedFieldsEntry, error) {
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(f.kind)
	created, err := f.apply(empty, applied, applier)
	if err != nil {
		return nil, err
	}
	return created.GetManagedFields(), nil
}

// merge applies sent over old, and forces conflicts.
func (f fieldOwners) merge(old, sent map[string]any, owners []metav1.ManagedFieldsEntry, applier string) (map[string]any, error) {
	live := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(old)}
	live.SetManagedFields(owners)
	merged, err := f.apply(live, sent, applier)
	if err != nil {
		return nil, err
	}
	merged.SetManagedFields(nil)
	return merged.Object, nil
}

func (f fieldOwners) apply(live *unstructured.Unstructured, sent map[string]any, applier string) (*unstructured.Unstructured, error) {
	merged, err := f.manager.Apply(live, &unstructured.Unstructured{Object: runtime.DeepCopyJSON(sent)}, applier, true)
	if err != nil {
		return nil, err
	}
	return merged.(*unstructured.Unstructured), nil
}

// applierOf returns the manager that applied a live object server-side, or "".
// If the preferred manager has written the object at all, even by a patch, no other counts.
func applierOf(owners []metav1.ManagedFieldsEntry, preferred string) string {
	hasPreferred := slices.ContainsFunc(owners, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == preferred })
	for _, entry := range owners {
		isApply := entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
		if isApply && (!hasPreferred || entry.Manager == preferred) {
			return entry.Manager
		}
	}
	return ""
}

// asIs leaves conversion and defaulting to the caller, so that the field manager sees plain values of one version.
type asIs struct{ runtime.ObjectConvertor }

func (asIs) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}

func (asIs) Default(runtime.Object) {}

func (asIs) New(kschema.GroupVersionKind) (runtime.Object, error) {
	return &unstructured.Unstructured{}, nil
}

// shapeConverter takes the merge topology from a shape, which spares the binary megabytes of OpenAPI.
type shapeConverter struct {
	managedfields.TypeConverter
	root typed.ParseableType
}

func newShapeConverter(shape *schema.Shape) shapeConverter {
	types := mergeTypes{names: map[*schema.Shape]string{}, defined: slices.Clone(typed.DeducedParseableType.Schema.Types)}
	root := typed.ParseableType{TypeRef: types.refer(shape)}
	root.Schema = &smd.Schema{Types: types.defined}
	return shapeConverter{managedfields.NewDeducedTypeConverter(), root}
}

func (c shapeConverter) ObjectToTyped(object runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	return c.root.FromUnstructured(object.(*unstructured.Unstructured).Object, options...)
}

// mergeTypes names each shape, since one may contain itself.
type mergeTypes struct {
	names   map[*schema.Shape]string
	defined []smd.TypeDef
}

func (t *mergeTypes) refer(shape *schema.Shape) smd.TypeRef {
	if shape == nil || shape.Type == schema.Any {
		return typed.DeducedParseableType.TypeRef
	}
	if shape.Type != schema.Struct && shape.Type != schema.Map && shape.Type != schema.List {
		return smd.TypeRef{Inlined: smd.Atom{Scalar: new(smd.Untyped)}}
	}
	name, isNamed := t.names[shape]
	if !isNamed {
		name = strconv.Itoa(len(t.names))
		t.names[shape] = name
		definition := smd.TypeDef{Name: name}
		if shape.Type == schema.List {
			definition.List = t.list(shape)
		} else {
			definition.Map = t.fields(shape, nil)
		}
		t.defined = append(t.defined, definition)
	}
	return smd.TypeRef{NamedType: &name}
}

func (t *mergeTypes) list(shape *schema.Shape) *smd.List {
	list := &smd.List{ElementType: t.refer(shape.Element), ElementRelationship: smd.Associative}
	switch {
	case shape.Atomic:
		list.ElementRelationship = smd.Atomic
	case len(shape.Keys) > 0:
		list.ElementType = smd.TypeRef{Inlined: smd.Atom{Map: t.fields(shape.Element, shape.Keys)}}
		for _, key := range shape.Keys {
			list.Keys = append(list.Keys, key.Name)
		}
	}
	return list
}

// fields takes undeclared fields too, which are reported elsewhere. keys are those of the list that contains the value.
func (t *mergeTypes) fields(shape *schema.Shape, keys []schema.ListKey) *smd.Map {
	fields := &smd.Map{ElementType: t.refer(shape.Element)}
	if shape.Atomic {
		fields.ElementRelationship = smd.Atomic
	}
	for _, name := range slices.Sorted(maps.Keys(shape.Fields)) {
		declared := smd.StructField{Name: name, Type: t.refer(shape.Fields[name]), Default: shape.Fields[name].Default}
		for _, key := range keys {
			if key.Name == name && key.Default != nil {
				declared.Default = key.Default
			}
		}
		fields.Fields = append(fields.Fields, declared)
	}
	return fields
}
