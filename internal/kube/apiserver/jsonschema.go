package apiserver

import (
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/internal/kube/schema"
)

// jsonSchemaValidator validates with a schema that may be of another release of the CRD than the cluster's.
func jsonSchemaValidator(kind kschema.GroupVersionKind, root *structural.Structural) func(object map[string]any) []Refusal {
	validator := validation.NewSchemaValidatorFromOpenAPI(root.ToKubeOpenAPI())
	return func(object map[string]any) []Refusal {
		stated := withoutNulls(object).(map[string]any)
		delete(stated, "status")
		invalid := validation.ValidateCustomResource(nil, stated, validator)
		invalid = invalid[:min(len(invalid), maxErrors)]
		for _, one := range invalid {
			if key, isKey := one.BadValue.(string); isKey && strings.HasSuffix(one.Detail, "is a forbidden property") {
				one.Field = strings.TrimPrefix(one.Field, "<nil>") + "." + key
				one.Detail = unknownField
			}
		}
		refusals := refusalsOf(object, kind, invalid...)
		for i, r := range refusals {
			if strings.HasSuffix(r.Message, ": "+unknownField) {
				refusals[i] = Refusal{Path: r.Path, Message: unknownField, IsOfUnknownField: true}
			} else {
				refusals[i].Unless |= Unchanged
			}
		}
		return refusals
	}
}

const unknownField = "unknown field"

// outlineValidator leaves unknown fields to the rules that know the kind's releases.
func outlineValidator(outline *schema.Shape) func(object map[string]any) []Refusal {
	return func(object map[string]any) []Refusal {
		refusals, _ := findMalformed(outline, object)
		for _, site := range outline.Find(object, func(s *schema.Site) bool { return s.Is(schema.Struct) && s.Map() != nil }) {
			for _, name := range site.Shape.Required {
				if site.Map()[name] == nil {
					const missing = field.ErrorTypeRequired
					refusals = append(refusals, Refusal{Path: site.Path.Key(name), Message: missing.String(), Unless: Completed, errorType: missing})
				}
			}
		}
		for i := range refusals {
			refusals[i].Unless |= Unchanged
			refusals[i].Message += " (by preadmit's own table of this kind)"
		}
		return refusals
	}
}

// withoutNulls copies a value without its null entries, which the server prunes or defaults unless it allows them.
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
