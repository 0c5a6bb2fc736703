package apiserver

import (
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// reusingValidator is the server's schema validator, without the cost of building a validator for
// every value of every object. Reused validators give errors the wrong paths, so an object that
// they refuse is validated again in the server's own way.
type reusingValidator struct {
	validation.SchemaValidator
	trees *sync.Pool
}

func newReusingValidator(original validation.SchemaValidator, root *spec.Schema) reusingValidator {
	return reusingValidator{original, &sync.Pool{New: func() any { return reusedValidator(root) }}}
}

func (r reusingValidator) Validate(value any, options ...validation.ValidationOption) *validate.Result {
	tree := r.trees.Get().(*validate.SchemaValidator)
	defer r.trees.Put(tree)
	if result := tree.Validate(value); result.IsValid() {
		return result
	}
	return r.SchemaValidator.Validate(value, options...)
}

func reusedValidator(s *spec.Schema) *validate.SchemaValidator {
	// The branches of these hand other schemas to the same hooks under the same names.
	if len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) > 0 || s.Not != nil {
		return validate.NewSchemaValidator(s, nil, "", strfmt.Default)
	}
	properties := map[string]validate.ValueValidator{}
	var element validate.ValueValidator
	forElement := func(schema *spec.Schema) validate.ValueValidator {
		if element == nil {
			element = reusedValidator(schema)
		}
		return element
	}
	return validate.NewSchemaValidator(s, nil, "", strfmt.Default, func(o *validate.SchemaValidatorOptions) {
		o.NewValidatorForIndex = func(_ int, schema *spec.Schema, _ any, _ string, _ strfmt.Registry, _ ...validate.Option) validate.ValueValidator {
			return forElement(schema)
		}
		o.NewValidatorForField = func(name string, schema *spec.Schema, _ any, _ string, _ strfmt.Registry, _ ...validate.Option) validate.ValueValidator {
			if known := properties[name]; known != nil {
				return known
			}
			property, isProperty := s.Properties[name]
			if !isProperty {
				return forElement(schema)
			}
			properties[name] = reusedValidator(&property)
			return properties[name]
		}
	})
}
