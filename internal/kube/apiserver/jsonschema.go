package apiserver

import (
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// KindOfJSONSchema returns a kind that is validated by a schema and never edited by it, since
// such a file is made from some release of a CRD that need not be the cluster's.
func (s *Server) KindOfJSONSchema(kind kschema.GroupVersionKind, root *spec.Schema) *Kind {
	result := s.kindWithoutSchema(kind, nil)
	validator := validation.NewSchemaValidatorFromOpenAPI(root)
	result.Unserved, result.validate = nil, func(object map[string]any) []Refusal {
		stated := withoutNulls(object).(map[string]any)
		delete(stated, "status")
		invalid := validation.ValidateCustomResource(nil, stated, validator)
		invalid = invalid[:min(len(invalid), mostErrors)]
		for _, one := range invalid {
			if key, isKey := one.BadValue.(string); isKey && strings.HasSuffix(one.Detail, "is a forbidden property") {
				one.Field, one.Detail = strings.TrimPrefix(one.Field, "<nil>")+"."+key, unknownField
			}
		}
		refusals := objections{onCreate: invalid}.refusals(object, kind)
		for i, r := range refusals {
			if strings.HasSuffix(r.Message, ": "+unknownField) {
				refusals[i] = Refusal{Path: r.Path, Message: unknownField, IsOfUnknownField: true}
			} else {
				refusals[i].Unless |= Unchanged
			}
		}
		return refusals
	}
	return result
}

const unknownField = "unknown field"

// withoutNulls copies a value less its null entries, which the server prunes or defaults unless it allows them.
func withoutNulls(value any) any {
	switch v := value.(type) {
	case map[string]any:
		kept := make(map[string]any, len(v))
		for key, child := range v {
			if child != nil {
				kept[key] = withoutNulls(child)
			}
		}
		return kept
	case []any:
		kept := slices.Clone(v)
		for i, item := range v {
			kept[i] = withoutNulls(item)
		}
		return kept
	}
	return value
}
