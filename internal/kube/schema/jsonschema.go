package schema

import (
	"fmt"
	"math"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/preadmit/preadmit/internal/manifest"
)

// readJSONSchema brings a JSON Schema back into the form of the CRD that it was made from.
// It returns nil for a file that turns out to be a Kubernetes object.
func readJSONSchema(source manifest.Source, isOfCatalog bool) (*structural.Structural, error) {
	var document keywords
	// The manifest reader is slower, but takes any encoding, and places its errors.
	if kubejson.Unmarshal(source.Data, &document) != nil {
		object, err := manifest.ReadMap(source)
		if err != nil {
			return nil, err
		}
		document = object.Value()
	}
	if _, isObject := document["kind"].(string); isObject {
		return nil, nil
	}
	if properties, _ := document["properties"].(keywords); properties["status"] != nil {
		properties["status"] = nil // No apply sets it, and it is a large part of many schemas.
	}
	c := converter{document: document, isOfCatalog: isOfCatalog, budget: 200_000}
	root := c.schema(c.document, false)
	if c.misshapen != "" {
		return nil, fmt.Errorf("%s is not a JSON Schema: %s has a value of the wrong type", source.Name, c.misshapen)
	}
	asResourceSchema(&root)
	return &root, nil
}

// asResourceSchema allows the fields that every object has, and does not require status, which an apply cannot set.
func asResourceSchema(s *structural.Structural) {
	if s.Properties != nil {
		for _, name := range []string{"apiVersion", "kind", "metadata"} {
			s.Properties[name] = structural.Structural{}
		}
	}
	if v := s.ValueValidation; v != nil {
		v.Required = slices.DeleteFunc(v.Required, func(name string) bool { return name == "status" })
	}
}

// converter keeps the keywords that the API server enforces too. Leaving one out can only let more objects pass.
type converter struct {
	document map[string]any
	// isOfCatalog keeps the CEL rules, and leaves out the branches of anyOf and its like, to which a newer CRD is likely to add.
	isOfCatalog bool
	// following has the references that are being resolved, and budget bounds how many schemas they may bring in.
	following []string
	budget    int
	// misshapen names a keyword that cannot be read.
	misshapen string
}

// keywords is one schema of the document.
type keywords = map[string]any

// read returns the zero value for a keyword that is not there.
func read[T any](c *converter, stated keywords, keyword string) T {
	value, isT := stated[keyword].(T)
	if !isT && stated[keyword] != nil {
		c.misshapen = keyword
	}
	return value
}

// schema converts one schema. inBranch says that it lies under allOf, anyOf or oneOf.
func (c *converter) schema(value any, inBranch bool) (s structural.Structural) {
	stated, _ := value.(keywords)
	c.budget--
	if c.budget < 0 {
		return s
	}
	if reference, refers := stated["$ref"].(string); refers {
		return c.resolve(reference, inBranch)
	}
	// Most schemas are this plain.
	delete(stated, "description")
	if name, _ := stated["type"].(string); len(stated) == 1 && name != "array" && typesByName[name] != Any {
		s.Type = name
		return s
	}
	s.Default.Object = stated["default"]
	s.XPreserveUnknownFields = stated["x-kubernetes-preserve-unknown-fields"] == true
	s.XEmbeddedResource = stated["x-kubernetes-embedded-resource"] == true
	if items := stated["items"]; items != nil || stated["type"] == "array" {
		s.Items = new(c.schema(items, inBranch))
		// Pruning hands this down from a list.
		s.Items.XPreserveUnknownFields = s.Items.XPreserveUnknownFields || s.XPreserveUnknownFields
	}
	c.addProperties(&s, stated, inBranch)
	setType(&s, stated, inBranch)
	s.ValueValidation = c.validation(&s, stated)
	if c.isOfCatalog {
		addRules(&s, stated)
	} else {
		c.addBranches(s.ValueValidation, stated)
	}
	if s.XEmbeddedResource {
		asResourceSchema(&s)
	}
	return s
}

func setType(s *structural.Structural, stated keywords, inBranch bool) {
	types := typesOf(stated)
	s.Nullable = stated["nullable"] == true || slices.Contains(types, "null")
	types = slices.DeleteFunc(types, func(name string) bool { return name == "null" })
	// The tools that make catalogs spell int-or-string as a choice of two types.
	choices, _ := stated["oneOf"].([]any)
	either := types
	if len(types) == 0 && len(choices) == 2 {
		either = slices.Concat(typesOf(choices[0]), typesOf(choices[1]))
	}
	isEither := len(either) == 2 && slices.Contains(either, "integer") && slices.Contains(either, "string")
	switch {
	case isEither || stated["x-kubernetes-int-or-string"] == true || stated["format"] == "int-or-string":
		s.XIntOrString = true
	case len(types) == 1 && typesByName[types[0]] != Any:
		s.Type = types[0]
	case len(types) == 0 && choices == nil && stated["anyOf"] == nil && s.Properties != nil && !inBranch && !s.XPreserveUnknownFields:
		s.Type = "object"
	}
}

func typesOf(schema any) []string {
	stated, _ := schema.(keywords)
	if name, isOne := stated["type"].(string); isOne {
		return []string{name}
	}
	return manifest.Field{Value: stated["type"]}.Texts()
}

func (c *converter) addProperties(s *structural.Structural, stated keywords, inBranch bool) {
	if declared := read[keywords](c, stated, "properties"); declared != nil {
		s.Properties = make(map[string]structural.Structural, len(declared))
		for name, property := range declared {
			s.Properties[name] = c.schema(property, inBranch)
		}
	}
	others := stated["additionalProperties"]
	_, hasSchema := others.(keywords)
	switch {
	case stated["patternProperties"] != nil:
		s.XPreserveUnknownFields = true
	case hasSchema:
		s.AdditionalProperties = &structural.StructuralOrBool{Bool: true, Structural: new(c.schema(others, inBranch))}
	case others == true:
		s.AdditionalProperties = &structural.StructuralOrBool{Bool: true}
	// The tools that make catalogs forbid unknown fields everywhere, even where the CRD allows them or in a mere condition.
	case others == false && !inBranch && !s.XPreserveUnknownFields:
		s.AdditionalProperties = &structural.StructuralOrBool{}
	}
}

func (c *converter) validation(s *structural.Structural, stated keywords) *structural.ValueValidation {
	v := &structural.ValueValidation{
		Pattern: read[string](c, stated, "pattern"),
		Minimum: bound[float64](stated["minimum"]), ExclusiveMinimum: stated["exclusiveMinimum"] == true,
		Maximum: bound[float64](stated["maximum"]), ExclusiveMaximum: stated["exclusiveMaximum"] == true,
		MinLength: bound[int64](stated["minLength"]), MaxLength: bound[int64](stated["maxLength"]),
		MinItems: bound[int64](stated["minItems"]), MaxItems: bound[int64](stated["maxItems"]),
		MultipleOf: bound[float64](stated["multipleOf"]), MaxProperties: bound[int64](stated["maxProperties"]),
	}
	for _, choice := range read[[]any](c, stated, "enum") {
		v.Enum = append(v.Enum, structural.JSON{Object: choice})
	}
	if only, isConstant := stated["const"]; isConstant {
		v.Enum = []structural.JSON{{Object: only}}
	}
	for _, name := range (manifest.Field{Value: stated["required"]}).Texts() {
		// The server fills in defaults before it validates, and nulls are removed before this schema is used.
		if property := s.Properties[name]; property.Default.Object == nil && !property.Nullable {
			v.Required = append(v.Required, name)
		}
	}
	return v
}

func bound[T int64 | float64](value any) *T {
	number, isNumber := value.(float64)
	if whole, isWhole := value.(int64); isWhole {
		number, isNumber = float64(whole), true
	}
	// The validator trips over the limits of an int64, which a float cannot hold exactly.
	if !isNumber || math.Abs(number) > 1<<53 {
		return nil
	}
	return new(T(number))
}

// addRules keeps the CEL rules that hold for a create and an update alike, with the keywords that decide how CEL sees a value.
func addRules(s *structural.Structural, stated keywords) {
	for _, entry := range (manifest.Field{Value: stated["x-kubernetes-validations"]}).Items() {
		if rule := entry.Get("rule").Text(); !strings.Contains(rule, "oldSelf") {
			s.XValidations = append(s.XValidations, apiextensionsv1.ValidationRule{
				Rule: rule, Message: entry.Get("message").Text(), FieldPath: entry.Get("fieldPath").Text(),
			})
		}
	}
	format, _ := stated["format"].(string)
	if s.Type == "string" && slices.Contains([]string{"byte", "date", "date-time", "duration"}, format) {
		s.ValueValidation.Format = format
	}
	if listType, _ := stated["x-kubernetes-list-type"].(string); listType == "set" {
		s.XListType = &listType
	}
	s.XListMapKeys = manifest.Field{Value: stated["x-kubernetes-list-map-keys"]}.Texts()
}

func (c *converter) addBranches(v *structural.ValueValidation, stated keywords) {
	branches := func(keyword string) (all []structural.NestedValueValidation) {
		for _, branch := range read[[]any](c, stated, keyword) {
			all = append(all, asBranch(c.schema(branch, true)))
		}
		return all
	}
	v.AllOf, v.AnyOf = branches("allOf"), branches("anyOf")
	if v.AnyOf == nil {
		// A converted branch may match where the original does not, so oneOf could see two matches.
		v.AnyOf = branches("oneOf")
	}
}

func asBranch(s structural.Structural) structural.NestedValueValidation {
	branch := structural.NestedValueValidation{ForbiddenGenerics: s.Generic, Properties: map[string]structural.NestedValueValidation{}}
	if s.ValueValidation != nil {
		branch.ValueValidation = *s.ValueValidation
	}
	if s.Items != nil {
		branch.Items = new(asBranch(*s.Items))
	}
	for name, property := range s.Properties {
		branch.Properties[name] = asBranch(property)
	}
	return branch
}

// resolve follows a reference within the file. An external or circular one allows every value.
func (c *converter) resolve(reference string, inBranch bool) structural.Structural {
	pointer, isLocal := strings.CutPrefix(reference, "#/")
	if !isLocal || slices.Contains(c.following, reference) || len(c.following) > 100 {
		return structural.Structural{}
	}
	target, _ := manifest.Keys(strings.Split(pointer, "/")...).In(c.document)
	c.following = append(c.following, reference)
	defer func() { c.following = c.following[:len(c.following)-1] }()
	return c.schema(target, inBranch)
}
