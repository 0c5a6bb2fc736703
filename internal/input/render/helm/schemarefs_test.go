package helm

import (
	"testing"
)

func TestSchemaReferences(t *testing.T) {
	const draft7, web = `"$schema": "http://json-schema.org/draft-07/schema#", `, `"$id": "https://example.com/s.json", `
	for schema, want := range map[string]string{
		draft7 + `"items": {"$id": "#/items", "$ref": "#/definitions/a"}`:                             "",
		`"$ref": "https://example.com/s.json#/a"`:                                                     "",
		`"items": {"$ref": "values.schema.json#/a"}`:                                                  "",
		`"properties": {"$ref": {"type": "string"}}`:                                                  "",
		draft7 + web + `"items": {"$ref": "other.json"}`:                                              "",
		draft7 + web + `"$ref": "other.json"`:                                                         "$ref",
		`"$ref": "FILE:///srv/a.json"`:                                                                "$ref",
		`"$ref": "srv/a.json"`:                                                                        "$ref",
		`"examples": [{"\u0024ref": "//host/srv/a.json"}]`:                                            "$ref",
		`"$dynamicRef": "/srv/a.json#a"`:                                                              "$dynamicRef",
		`"$schema": "file:///srv/a.json"`:                                                             "$schema",
		`"$id": "srv/", "items": {"$ref": "values.schema.json"}`:                                      "$ref",
		web + `"items": {"$id": "file:///srv/", "$ref": "a.json"}`:                                    "$id",
		`"$schema": "http://json-schema.org/draft-04/schema", ` + web + `"items": {"$ref": "a.json"}`: "$ref",
	} {
		if got := readReferences([]byte("{" + schema + "}")).local; got != want {
			t.Errorf("%s: got %q, want %q", schema, got, want)
		}
	}
}
