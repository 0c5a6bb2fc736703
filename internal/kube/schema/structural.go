package schema

import (
	"slices"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

var typesByName = map[string]Type{"string": Text, "integer": Integer, "number": Number, "boolean": Boolean, "array": List, "object": Struct}

// TypeOf returns what a schema takes. It does not tell a Map from a Struct.
func TypeOf(s *structural.Structural) Type {
	if s.XIntOrString {
		return IntOrText
	}
	return typesByName[s.Type]
}

// Shape returns the shape of an object of this version. metadata is the shape of ObjectMeta.
func (v *Version) Shape(metadata *Shape) *Shape {
	root := shapeOf(v.Structural, false)
	asResource(root, metadata)
	return root
}

// asResource declares the fields that every object has, whatever its schema says.
func asResource(s *Shape, metadata *Shape) {
	if s.Type != Struct {
		return
	}
	s.Fields["apiVersion"], s.Fields["kind"] = &Shape{Type: Text}, &Shape{Type: Text}
	s.Fields["metadata"] = metadata
	s.Defaulted = slices.DeleteFunc(s.Defaulted, func(name string) bool { return s.Fields[name].Default == nil })
}

// belowFreeForm says that an enclosing schema preserves unknown fields. A server-side apply then
// accepts them at every depth, although they are pruned wherever the nearest schema does not.
func shapeOf(s *structural.Structural, belowFreeForm bool) *Shape {
	if s == nil {
		return &Shape{Custom: true, Nullable: true}
	}
	shape := &Shape{Type: TypeOf(s), Custom: true, Nullable: s.Nullable, Default: s.Default.Object}
	belowFreeForm = belowFreeForm || s.XPreserveUnknownFields
	switch shape.Type {
	case List:
		shape.Element = shapeOf(s.Items, belowFreeForm)
		if s.XPreserveUnknownFields {
			keepUndeclaredInItems(shape)
		}
		shape.Atomic = s.XListType == nil || *s.XListType == "atomic"
		for _, name := range s.XListMapKeys {
			shape.Keys = append(shape.Keys, ListKey{Name: name})
		}
	case Struct:
		shape.Atomic = s.XMapType != nil && *s.XMapType == "atomic"
		shapeObject(shape, s, belowFreeForm)
	}
	if shape.Default != nil {
		shape.defaultSize = shape.Measure(shape.Default).Bytes
	}
	return shape
}

// keepUndeclaredInItems hands a list's x-kubernetes-preserve-unknown-fields down to its items, as pruning does.
func keepUndeclaredInItems(list *Shape) {
	item := list.Element
	for item.Type == List {
		item = item.Element
	}
	item.Undeclared = Kept
}

func shapeObject(shape *Shape, s *structural.Structural, belowFreeForm bool) {
	others := s.AdditionalProperties
	if others != nil && others.Structural != nil {
		shape.Type, shape.Element = Map, shapeOf(others.Structural, belowFreeForm)
		return
	}
	shape.Type, shape.Fields = Struct, make(map[string]*Shape, len(s.Properties))
	for name, property := range s.Properties {
		shape.Fields[name] = shapeOf(&property, belowFreeForm)
		if property.Default.Object != nil {
			shape.Defaulted = append(shape.Defaulted, name)
		}
	}
	slices.Sort(shape.Defaulted)
	switch {
	case s.XPreserveUnknownFields || (others != nil && others.Bool):
		shape.Undeclared = Kept
	case others == nil && (belowFreeForm || len(s.Properties) == 0):
		shape.Undeclared = Pruned
	}
	if s.XEmbeddedResource {
		asResource(shape, &Shape{})
	}
}
