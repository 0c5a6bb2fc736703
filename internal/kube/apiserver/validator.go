package apiserver

import (
	"reflect"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// quickValidator is the server's schema validator, with a shortcut for a valid object. The server's own builds
// a validator for every value, and copies the schema of every field that an object could have. It has the last word on any other.
type quickValidator struct {
	validation.SchemaValidator
	root *schemaNode
}

func newQuickValidator(original validation.SchemaValidator, root *spec.Schema) quickValidator {
	return quickValidator{original, newSchemaNode(*root)}
}

func (q quickValidator) Validate(value any, options ...validation.ValidationOption) *validate.Result {
	if q.root.accepts(value) {
		return &validate.Result{}
	}
	return q.SchemaValidator.Validate(value, options...)
}

// schemaNode is one level of a schema. The levels below are made when a value first reaches them.
type schemaNode struct {
	// own is the library's validator for all but the fields and items.
	own func() *validate.SchemaValidator
	// plainTypes is set if own asks for nothing but one of these.
	plainTypes    []string
	fields        map[string]func() *schemaNode
	others, items func() *schemaNode
}

func newSchemaNode(s spec.Schema) *schemaNode {
	n := &schemaNode{}
	below := func(s *spec.Schema) func() *schemaNode {
		return sync.OnceValue(func() *schemaNode { return newSchemaNode(*s) })
	}
	// To refuse other fields, the library must know the declared ones.
	if others := s.AdditionalProperties; len(s.PatternProperties) == 0 && (others == nil || others.Allows) {
		n.fields = make(map[string]func() *schemaNode, len(s.Properties))
		for name, field := range s.Properties {
			n.fields[name] = below(&field)
		}
		if others != nil && others.Schema != nil {
			n.others = below(others.Schema)
		}
		s.Properties, s.AdditionalProperties = nil, nil
	}
	if s.Items != nil && s.Items.Schema != nil && len(s.Items.Schemas) == 0 && s.AdditionalItems == nil {
		n.items, s.Items = below(s.Items.Schema), nil
	}
	if reflect.DeepEqual(s.SchemaProps, spec.SchemaProps{Type: s.Type, Nullable: s.Nullable, Default: s.Default, Description: s.Description}) {
		n.plainTypes = s.Type
	}
	n.own = sync.OnceValue(func() *validate.SchemaValidator { return validate.NewSchemaValidator(&s, nil, "", strfmt.Default) })
	return n
}

func (n *schemaNode) accepts(value any) bool {
	if !slices.Contains(n.plainTypes, typeOf(value)) && !n.own().Validate(value).IsValid() {
		return false
	}
	switch v := value.(type) {
	case []any:
		return n.items == nil || !slices.ContainsFunc(v, func(item any) bool { return !n.items().accepts(item) })
	case map[string]any:
		for name, child := range v {
			field := n.fields[name]
			if field == nil {
				field = n.others
			}
			if field != nil && !field().accepts(child) {
				return false
			}
		}
	}
	return true
}

// typeOf leaves null and fractions to the library.
func typeOf(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case int64:
		return "integer"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "other"
}
