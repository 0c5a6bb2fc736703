package config_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

var updateSchema = flag.Bool("update", false, "write docs/config.schema.json")

// schemaNode is the part of JSON Schema that the config needs.
type schemaNode struct {
	Schema               string                 `json:"$schema,omitempty"`
	Comment              string                 `json:"$comment,omitempty"`
	Ref                  string                 `json:"$ref,omitempty"`
	Title                string                 `json:"title,omitempty"`
	Description          string                 `json:"description,omitempty"`
	Type                 []string               `json:"type,omitempty"`
	Enum                 []string               `json:"enum,omitempty"`
	Default              string                 `json:"default,omitempty"`
	Items                *schemaNode            `json:"items,omitempty"`
	Required             []string               `json:"required,omitempty"`
	Properties           map[string]*schemaNode `json:"properties,omitempty"`
	PatternProperties    map[string]*schemaNode `json:"patternProperties,omitempty"`
	AdditionalProperties *bool                  `json:"additionalProperties,omitempty"`
	AnyOf                []*schemaNode          `json:"anyOf,omitempty"`
	Definitions          map[string]*schemaNode `json:"definitions,omitempty"`
}

func configSchema() *schemaNode {
	settings := &schemaNode{Type: []string{"object", "null"}, Properties: map[string]*schemaNode{}, AdditionalProperties: new(false)}
	for _, key := range slices.Concat(config.Keys, config.RepositoryKeys) {
		// A version or a size may be written as a bare number.
		node := &schemaNode{Description: strings.ToUpper(key.Help[:1]) + key.Help[1:] + ".", Type: []string{"string", "number", "null"}}
		switch {
		case key.HasNoDefault:
			node.Type, node.Enum = nil, key.Choices
		case key.Choices != nil:
			node.Type, node.Enum, node.Default = nil, key.Choices, key.Choices[0]
		case key.IsSwitch:
			node.Type = []string{"boolean", "string", "null"}
		case key.IsList:
			node.Type, node.Items = []string{"array", "string", "null"}, &schemaNode{Type: []string{"string"}}
		}
		settings.Properties[key.Name] = node
	}
	with := func(more map[string]*schemaNode) *schemaNode {
		node := &schemaNode{Type: settings.Type, AdditionalProperties: settings.AdditionalProperties, Properties: more}
		for _, key := range slices.Concat(config.Keys, config.RepositoryKeys) {
			node.Properties[key.Name] = &schemaNode{Ref: "#/definitions/settings/properties/" + key.Name}
		}
		return node
	}
	texts, object := &schemaNode{Type: []string{"array", "string"}}, &schemaNode{Type: []string{"object"}}
	byName := func(each *schemaNode) *schemaNode {
		return &schemaNode{Type: []string{"object", "null"}, PatternProperties: map[string]*schemaNode{"": each}}
	}
	cluster := with(map[string]*schemaNode{"server": {Type: []string{"string"}}, "labels": object, "annotations": object, "apiVersions": texts})
	settings.Properties["environments"] = byName(with(map[string]*schemaNode{"roots": texts, "clusters": byName(cluster), "generators": object}))
	plugin := &schemaNode{Type: settings.Type, AdditionalProperties: new(false), Properties: map[string]*schemaNode{"as": {Enum: config.PluginKinds}}}
	for _, name := range config.PluginSettings {
		plugin.Properties[name] = &schemaNode{Ref: "#/definitions/settings/properties/" + name}
	}
	settings.Properties["plugins"] = byName(plugin)
	bare := &schemaNode{Ref: "#/definitions/settings"}
	within := func(apiVersion, kind, field string) *schemaNode {
		return &schemaNode{
			Title: kind, Type: []string{"object"}, Required: []string{"apiVersion", "kind"}, AdditionalProperties: new(false),
			Properties: map[string]*schemaNode{
				"apiVersion": {Enum: []string{apiVersion}}, "kind": {Enum: []string{kind}}, "metadata": {Type: []string{"object"}}, field: bare,
			},
		}
	}
	return &schemaNode{
		Schema:      "http://json-schema.org/draft-07/schema#",
		Comment:     "Generated from config.Keys by: go test ./internal/config -update",
		Title:       "preadmit config",
		AnyOf:       []*schemaNode{bare, within(config.APIVersion, config.Kind, "spec"), within("v1", "ConfigMap", "data")},
		Definitions: map[string]*schemaNode{"settings": settings},
	}
}

func TestJSONSchemaIsCurrent(t *testing.T) {
	want, err := json.MarshalIndent(configSchema(), "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	want = append(want, '\n')
	path := testenv.Root("docs", "config.schema.json")
	if *updateSchema {
		if err := os.WriteFile(path, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); !bytes.Equal(got, want) {
		t.Error("docs/config.schema.json is stale; run: go test ./internal/config -update")
	}
}

func TestJSONSchemaAgreesWithTheReader(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(testenv.Root("docs", "config.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{
		"": true,
		"{namespace: shop, kubeVersion: 1.34, disable: [a, b], enable: 'c,d', onError: warn, maxSize: 1Gi}":                  true,
		"{apiVersion: preadmit.dev/v1, kind: Preadmit, metadata: {name: a}, spec: {annotate: true}}":                         true,
		"{apiVersion: v1, kind: ConfigMap, data: {only: server/*}}":                                                          true,
		"{exclude: ['{a,b}/*'], environments: {prod: {roots: [a], clusters: {in-cluster: {cluster: [s], labels: {a: b}}}}}}": true,
		"{environments: {prod: {root: [a]}}}":                                                                                false,
		"{environments: {prod: {clusters: {a: {lables: {}}}}}}":                                                              false,
		"{plugins: {vault: {as: helm, placeholders: true}, other: null}}":                                                    true,
		"{plugins: {vault: {as: chart}}}":                                                                                    false,
		"{plugins: {vault: {namespace: shop}}}":                                                                              false,
		"{namspace: shop}":                                                                                                   false,
		"{onError: ignore}":                                                                                                  false,
		"{namespace: [a, b]}":                                                                                                false,
		"{apiVersion: preadmit.dev/v1, kind: Preadmit, data: {}}":                                                            false,
		"{apiVersion: preadmit.dev/v1, kind: Preadmit, spec: {ony: a}}":                                                      false,
	} {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		object, readErr := manifest.ReadMap(manifest.Source{Data: []byte(text)})
		if readErr == nil {
			_, readErr = config.FromObject(object, nil)
		}
		if schemaErr := schema.Validate(value); (schemaErr == nil) != valid || (readErr == nil) != valid {
			t.Errorf("%s: want valid=%v, but the schema says %v and the reader %v", text, valid, schemaErr, readErr)
		}
	}
}
