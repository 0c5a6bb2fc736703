package apiserver

import (
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/preadmit/preadmit/internal/kube/schema"
)

// HasDefault reports whether the JSON Schema or the table of defaults has one for a field of that name, at any depth.
func (k *Kind) HasDefault(name string) bool {
	return shapeHasDefault(k.Shape, name) || schemaHasDefault(k.jsonSchema, name)
}

// HasDefault is [Kind.HasDefault] for a catalog's schema.
func (k *CatalogKind) HasDefault(name string) bool { return schemaHasDefault(k.root, name) }

func shapeHasDefault(shape *schema.Shape, name string) bool {
	if shape == nil {
		return false
	}
	for key, field := range shape.Fields {
		if (key == name && field.Default != nil) || shapeHasDefault(field, name) {
			return true
		}
	}
	return shapeHasDefault(shape.Element, name)
}

func schemaHasDefault(node *structural.Structural, name string) bool {
	if node == nil {
		return false
	}
	for key, property := range node.Properties {
		if (key == name && property.Default.Object != nil) || schemaHasDefault(&property, name) {
			return true
		}
	}
	others := node.AdditionalProperties
	return schemaHasDefault(node.Items, name) || (others != nil && schemaHasDefault(others.Structural, name))
}
