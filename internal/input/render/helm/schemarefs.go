package helm

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/input/render/renderer"
)

// references tells where a JSON Schema leads.
type references struct {
	// local is a keyword that may lead to a local file.
	local string
	// remote is set if a reference may lead to a URL.
	remote bool
	// relative has the references that depend on the base, which starts as file:///values.schema.json.
	relative []reference
	// rebased is set if an ID changes the base anywhere.
	rebased bool
}

type reference struct{ keyword, target string }

// readReferences looks at every object, even under "examples", since a $ref can point at any of them.
func readReferences(text []byte) references {
	var found references
	var schema any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&schema) != nil {
		return found // Helm reports it.
	}
	found.walk(schema)
	found.remote = found.remote || (found.rebased && len(found.relative) > 0)
	top, _ := schema.(map[string]any)
	if !hasWebBase(top) {
		for _, relative := range found.relative {
			if found.rebased || strings.TrimPrefix(relative.target, "./") != schemaFile {
				found.local = max(found.local, relative.keyword)
			}
		}
	}
	return found
}

func (r *references) walk(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			r.walk(item)
		}
	case map[string]any:
		for key, item := range value {
			if text, ok := item.(string); ok {
				r.note(key, text)
			}
			r.walk(item)
		}
	}
}

func (r *references) note(keyword, text string) {
	isID := keyword == "$id" || keyword == "id"
	target, _, _ := strings.Cut(text, "#")
	isReference := slices.Contains([]string{"$ref", "$dynamicRef", "$recursiveRef", "$schema"}, keyword)
	if target == "" || (!isID && !isReference) {
		return
	}
	r.rebased = r.rebased || isID
	switch scheme := schemeOf(target); {
	case scheme == "file":
		r.local = max(r.local, keyword)
	case renderer.IsURL(target) && !isID:
		_, draft, _ := strings.Cut(target, "://json-schema.org/")
		r.remote = r.remote || !isBuiltInDraft(draft)
	case scheme == "" && !isID && keyword != "$schema":
		r.relative = append(r.relative, reference{keyword, target})
	}
}

// hasWebBase reports whether the schema's own ID is a URL that Helm is sure to resolve relative references against.
func hasWebBase(top map[string]any) bool {
	draft, _ := top["$schema"].(string)
	_, draft, isStandard := strings.Cut(draft, "://json-schema.org/")
	if top["$schema"] != nil && !isStandard {
		return false
	}
	keyword := "$id"
	if strings.HasPrefix(draft, "draft-04") {
		keyword = "id"
	}
	id, _ := top[keyword].(string)
	// Drafts before 2019 ignore whatever stands beside a $ref.
	isIgnored := top["$ref"] != nil && !strings.HasPrefix(draft, "draft/20")
	return renderer.IsURL(id) && !isIgnored && (draft == "" || isBuiltInDraft(draft))
}

// builtInDrafts are the schemas at json-schema.org that Helm does not download.
var builtInDrafts = []string{
	"schema", "draft-04/schema", "draft-06/schema", "draft-07/schema", "draft/2019-09/schema", "draft/2020-12/schema",
}

func isBuiltInDraft(name string) bool {
	return slices.Contains(builtInDrafts, strings.TrimSuffix(name, "#"))
}

// schemeOf returns the scheme in lower case, or "" for a path.
func schemeOf(text string) string {
	parsed, err := url.Parse(text)
	if err != nil {
		return ""
	}
	return parsed.Scheme
}
