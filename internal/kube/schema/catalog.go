package schema

import (
	"cmp"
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

// Catalog is a [Finder] over JSON Schema files that are laid out as GROUP/kind_version.json.
type Catalog struct {
	// Setting names the config key that gave the files, for errors.
	Setting string
	MaxSize int64

	// paths is keyed by the kind in lower case.
	paths map[kschema.GroupVersionKind]string
}

// Add reports whether a path has the layout of a catalog, and if so takes it. The first path of a kind wins.
func (c *Catalog) Add(path string) bool {
	if !strings.HasSuffix(path, ".json") {
		return false
	}
	parts := catalogName().FindStringSubmatch(strings.ToLower(filepath.Base(path)))
	absolute, err := filepath.Abs(path)
	group := filepath.Base(filepath.Dir(absolute))
	if parts == nil || err != nil || !strings.Contains(group, ".") {
		return false
	}
	if c.paths == nil {
		c.paths = map[kschema.GroupVersionKind]string{}
	}
	kind := kschema.GroupVersionKind{Group: group, Version: parts[2], Kind: parts[1]}
	c.paths[kind] = cmp.Or(c.paths[kind], path)
	return true
}

// Find reads the kind's file. A file that turns out to be a Kubernetes object is no JSON Schema.
func (c *Catalog) Find(kind kschema.GroupVersionKind) (Schema, error) {
	kind.Kind = strings.ToLower(kind.Kind)
	path, ok := c.paths[kind]
	if !ok {
		return Schema{}, nil
	}
	root, err := readJSONSchema(path, c.MaxSize)
	if err != nil {
		return Schema{}, fmt.Errorf("%s: %w", c.Setting, manifest.InSetup(err))
	}
	return Schema{JSON: root}, nil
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

// asResourceSchema allows the fields that every object has, and does not require status, which an apply cannot set.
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
	"type", "nullable", "enum", "pattern", "minLength", "maxLength", "minimum", "maximum", "multipleOf",
	"minItems", "maxItems", "maxProperties",
}

// schema simplifies one schema. inBranch says that it lies under allOf, anyOf or oneOf.
func (s *simplifier) schema(value any, inBranch bool) map[string]any {
	keywords, _ := value.(map[string]any)
	kept := map[string]any{}
	s.budget--
	if s.budget < 0 {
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
			// A simplified branch may match where the original does not, so oneOf could see two matches.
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
		// The server fills in defaults before it validates, and nulls are removed before this schema is used.
		property := stated.Get("properties", name)
		isNullable := property.Get("nullable").IsTrue() || slices.Contains(property.Get("type").Texts(), "null")
		if !property.Get("default").Exists && !isNullable {
			required = append(required, name)
		}
	}
	kept["required"] = required
	// The tools that make catalogs forbid unknown fields everywhere, even where the CRD allows them or in a mere condition.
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

// resolve follows a reference within the file. An external or circular one allows every value.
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
