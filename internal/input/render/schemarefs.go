package render

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// checkSchemas returns the name of a schema of the chart that would make Helm download another.
// With confined, it fails if one would make Helm read a local file.
func checkSchemas(chart string, confined bool) (remote string, err error) {
	err = eachSchema(chart, func(schema manifest.Source) error {
		found := readReferences(schema.Data)
		if found.local != "" && confined {
			return inputError(printable(schema.Name), `a %s leads to a local file, and Helm would look for it outside the repository; use "#/..." or an https URL`, found.local)
		}
		if found.remote {
			remote = printable(schema.Name)
		}
		return nil
	})
	return remote, err
}

// uncheckedValues is the note for a chart whose schemas were skipped to keep Helm off the network.
func uncheckedValues(file, schema string) finding.Note {
	return finding.Note{Kind: finding.Incomplete, File: file, Message: "the chart's values were not checked against its schemas, since " + schema + " refers to a URL"}
}

// references tells where a JSON Schema leads.
type references struct {
	// local is a keyword that may lead to a local file.
	local string
	// remote is set if a reference may lead to a URL.
	remote bool
	// relative has the references that depend on the base, which starts as file:///values.schema.json.
	relative [][2]string
	// rebased is set if an ID changes the base anywhere.
	rebased bool
}

// readReferences looks at every object, even an example: a pointer can make a schema of any.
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
	if top, _ := schema.(map[string]any); !hasWebBase(top) {
		for _, reference := range found.relative {
			if found.rebased || strings.TrimPrefix(reference[1], "./") != schemaFile {
				found.local = max(found.local, reference[0])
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
	if target == "" || (!isID && !slices.Contains([]string{"$ref", "$dynamicRef", "$recursiveRef", "$schema"}, keyword)) {
		return
	}
	r.rebased = r.rebased || isID
	switch scheme := schemeOf(target); {
	case scheme == "file":
		r.local = max(r.local, keyword)
	case isWeb(target) && !isID:
		// Helm has the standard drafts built in.
		_, draft, _ := strings.Cut(target, "://json-schema.org/")
		r.remote = r.remote || !isKnownDraft(draft)
	case scheme == "" && !isID && keyword != "$schema":
		r.relative = append(r.relative, [2]string{keyword, target})
	}
}

// hasWebBase reports whether the schema's own ID is a URL, and is sure to count.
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
	return isWeb(id) && (top["$ref"] == nil || strings.HasPrefix(draft, "draft/20")) && (draft == "" || isKnownDraft(draft))
}

func isKnownDraft(name string) bool {
	return slices.Contains([]string{"schema", "draft-04/schema", "draft-06/schema", "draft-07/schema", "draft/2019-09/schema", "draft/2020-12/schema"}, strings.TrimSuffix(name, "#"))
}

// schemeOf returns the scheme in lower case, or "" for a path.
func schemeOf(text string) string {
	parsed, err := url.Parse(text)
	if err != nil {
		return ""
	}
	return parsed.Scheme
}

func isWeb(text string) bool {
	scheme := schemeOf(text)
	return scheme == "https" || scheme == "http"
}
