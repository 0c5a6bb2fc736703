package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/preadmit/preadmit/internal/manifest"
)

var catalogName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-z0-9-]+)_(v\d+(?:(?:alpha|beta)\d+)?)\.json$`)
})

// catalogKind returns the kind, in lower case, of a file that is laid out as GROUP/kind_version.json, and else none.
func catalogKind(path string) kschema.GroupVersionKind {
	if !strings.HasSuffix(path, ".json") {
		return kschema.GroupVersionKind{}
	}
	parts := catalogName().FindStringSubmatch(strings.ToLower(filepath.Base(path)))
	absolute, err := filepath.Abs(path)
	group := filepath.Base(filepath.Dir(absolute))
	if parts == nil || err != nil || !strings.Contains(group, ".") {
		return kschema.GroupVersionKind{}
	}
	return kschema.GroupVersionKind{Group: group, Version: parts[2], Kind: parts[1]}
}

// JSONSchema returns the schema in the first file GROUP/kind_version.json, or nil.
func (f *Files) JSONSchema(kind kschema.GroupVersionKind) (*spec.Schema, error) {
	kind.Kind = strings.ToLower(kind.Kind)
	i := slices.IndexFunc(f.files, func(candidate *file) bool { return candidate.describes == kind })
	if i < 0 {
		return nil, nil
	}
	root, err := readJSONSchema(f.files[i].path, f.maxSize)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.setting, manifest.InSetup(err))
	}
	return root, nil
}

func readJSONSchema(path string, maxSize int64) (*spec.Schema, error) {
	source, err := manifest.ReadFile(path, maxSize)
	if err != nil {
		return nil, err
	}
	document, err := manifest.ReadMap(source)
	if err != nil || document.Kind().Kind != "" {
		return nil, err
	}
	simplified := simplifier{document: document.Value(), budget: 200_000}
	encoded, err := json.Marshal(asResourceSchema(simplified.schema(document.Value(), false)))
	root := &spec.Schema{}
	if err := errors.Join(err, json.Unmarshal(encoded, root)); err != nil {
		return nil, fmt.Errorf("%s is not a JSON Schema: %w", path, err)
	}
	return root, nil
}

// asResourceSchema lets through what every object has, and what an apply cannot set.
func asResourceSchema(schema map[string]any) map[string]any {
	if properties, has := schema["properties"].(map[string]any); has {
		for _, name := range []string{"apiVersion", "kind", "metadata"} {
			properties[name] = map[string]any{}
		}
	}
	if required, has := schema["required"].([]any); has {
		schema["required"] = slices.DeleteFunc(required, func(name any) bool { return name == "status" })
	}
	return schema
}

// simplifier keeps the keywords that the API server enforces too. Leaving one out can only let more objects pass.
type simplifier struct {
	document map[string]any
	// following has the references that are being resolved, and budget bounds how many schemas they may bring in.
	following []string
	budget    int
}

var plainKeywords = []string{
	"type", "nullable", "enum", "pattern", "minLength", "maxLength", "minimum", "maximum", "multipleOf", "minItems", "maxItems", "maxProperties",
}

// schema takes inBranch for one under allOf, anyOf or oneOf.
func (s *simplifier) schema(value any, inBranch bool) map[string]any {
	keywords, _ := value.(map[string]any)
	kept := map[string]any{}
	if s.budget--; s.budget < 0 {
		return kept
	}
	if reference, refers := keywords["$ref"].(string); refers {
		return s.resolve(reference, inBranch)
	}
	for keyword, value := range keywords {
		_, isFlag := value.(bool)
		switch {
		case slices.Contains(plainKeywords, keyword), isFlag && (keyword == "exclusiveMinimum" || keyword == "exclusiveMaximum"):
			kept[keyword] = value
		case keyword == "const":
			kept["enum"] = []any{value}
		case keyword == "items", keyword == "additionalProperties" && !isFlag:
			kept[keyword] = s.schema(value, inBranch)
		case keyword == "allOf", keyword == "anyOf":
			kept[keyword] = s.branches(value)
		case keyword == "oneOf" && keywords["anyOf"] == nil:
			// A simplified branch may match where the whole one does not.
			kept["anyOf"] = s.branches(value)
		}
	}
	s.addProperties(kept, manifest.Field{Value: keywords, Exists: true}, inBranch)
	if keywords["x-kubernetes-embedded-resource"] == true {
		return asResourceSchema(kept)
	}
	return kept
}

func (s *simplifier) addProperties(kept map[string]any, stated manifest.Field, inBranch bool) {
	if declared := stated.Get("properties"); declared.Map() != nil {
		properties := map[string]any{}
		for _, property := range declared.Entries() {
			properties[property.Key()] = s.schema(property.Value, inBranch)
		}
		kept["properties"] = properties
	}
	var required []any
	for _, name := range stated.Get("required").Texts() {
		// The server fills in defaults first, and a null that it allows is not looked at here.
		if property := stated.Get("properties", name); !property.Get("default").Exists && !property.Get("nullable").IsTrue() && !slices.Contains(property.Get("type").Texts(), "null") {
			required = append(required, name)
		}
	}
	kept["required"] = required
	// The converters close every schema that has properties, even one that the CRD leaves open or that is only a condition.
	isOpen := inBranch || stated.Get("x-kubernetes-preserve-unknown-fields").IsTrue() || stated.Get("patternProperties").Exists
	if !isOpen && stated.Get("additionalProperties").Value == false {
		kept["additionalProperties"] = false
	}
}

func (s *simplifier) branches(value any) []any {
	var kept []any
	for _, branch := range (manifest.Field{Value: value}).Items() {
		kept = append(kept, s.schema(branch.Value, true))
	}
	return kept
}

// resolve follows a reference within the file. Any other, and one that leads to itself, takes every value.
func (s *simplifier) resolve(reference string, inBranch bool) map[string]any {
	pointer, isLocal := strings.CutPrefix(reference, "#/")
	if !isLocal || slices.Contains(s.following, reference) || len(s.following) > 100 {
		return map[string]any{}
	}
	target, _ := manifest.Keys(strings.Split(pointer, "/")...).In(s.document)
	s.following = append(s.following, reference)
	defer func() { s.following = s.following[:len(s.following)-1] }()
	return s.schema(target, inBranch)
}
