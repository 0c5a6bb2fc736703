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
// they refuse is validated again by the server's own.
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

type valueValidator = validate.ValueValidator

func reusedValidator(s *spec.Schema) *validate.SchemaValidator {
	// Validators are reused by property name, and the branches of these have other schemas under the same names.
	if len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) > 0 || s.Not != nil {
		return validate.NewSchemaValidator(s, nil, "", strfmt.Default)
	}
	properties := map[string]valueValidator{}
	var element valueValidator
	forElement := func(schema *spec.Schema) valueValidator {
		if element == nil {
			element = reusedValidator(schema)
		}
		return element
	}
	return validate.NewSchemaValidator(s, nil, "", strfmt.Default, func(o *validate.SchemaValidatorOptions) {
		o.NewValidatorForIndex = func(_ int, schema *spec.Schema, _ any, _ string, _ strfmt.Registry, _ ...validate.Option) valueValidator {
			return forElement(schema)
		}
		o.NewValidatorForField = func(name string, schema *spec.Schema, _ any, _ string, _ strfmt.Registry, _ ...validate.Option) valueValidator {
			if reused := properties[name]; reused != nil {
				return reused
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
