package server_test

import (
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
	"github.com/preadmit/preadmit/internal/testenv"
)

const vaseSchema = `{
  "type": "object", "additionalProperties": false,
  "definitions": {"flower": {"type": "object", "properties": {"stems": {"type": "integer"}, "bud": {"$ref": "#/definitions/flower"}}}},
  "properties": {"spec": {
    "type": "object", "additionalProperties": false, "required": ["height", "shape"],
    "oneOf": [{"properties": {"height": {}}, "additionalProperties": false}],
    "properties": {
      "height": {"type": "integer", "minimum": 1},
      "shape": {"type": "string", "default": "round", "description": "kind: Vase"},
      "flowers": {"type": "array", "items": {"$ref": "#/definitions/flower"}},
      "elsewhere": {"$ref": "file:///etc/hostname"},
      "free": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {}, "additionalProperties": false}
    }
  }}
}`

func vase(spec string) string { return Document("demo.example/v1", "Vase", "v", "spec: "+spec) }

func TestJSONSchemasValidateAndNeverEdit(t *testing.T) {
	catalog := config.Config{Schemas: []string{testenv.Tree{"demo.example/vase_v1.json": vaseSchema}.Write(t)}, RequireSchemas: config.On}
	dropping := catalog.Merge(config.Config{UnknownFields: config.DropUnknown})
	RunCases(t, "server/*,repair/*", []Case{
		{Name: "valid", Settings: catalog, Input: vase("{height: 2, flowers: null, elsewhere: 1, free: {any: 1}}")},
		{Name: "a wrong type", Settings: catalog, Input: vase(`{height: "2"}`), Want: []string{"error Vase v spec.height ... must be of type integer"}},
		{Name: "a missing field", Settings: catalog, Input: vase("{}"), Want: []string{"error Vase v spec.height: Required value"}},
		{Name: "behind a reference", Settings: catalog, Input: vase("{height: 2, flowers: [{stems: x}]}"), Want: []string{"error Vase v spec.flowers[0].stems"}},
		{Name: "an unknown field", Settings: catalog, Input: vase("{height: 2, hight: 3}"), Want: []string{"error Vase v spec.hight: unknown field"}},
		{Name: "one at the top", Settings: catalog, Input: vase("{height: 2}") + "spek: {}\n", Want: []string{"error Vase v spek: unknown field"}},
		{Name: "none is dropped", Settings: dropping, Input: vase("{height: 2, hight: 3}"), Want: []string{"warning Vase v spec.hight"}},
		{Name: "another version", Settings: catalog, Input: Document("demo.example/v2", "Vase", "v"), Want: []string{"error ... [server/missing-schema]"}},
	})
}

func TestRequireSchemas(t *testing.T) {
	required := config.Config{RequireSchemas: config.On}
	RunCases(t, "server/*", []Case{
		{Name: "unset", Input: vase("{}")},
		{Name: "no schema", Settings: required, Input: vase("{}"), Want: []string{"error Vase v kind: no schema is known for demo.example/v1 Vase"}},
		{Name: "the table of defaults is none", Settings: required, Input: WebMonitor("m"), Want: []string{"error ServiceMonitor"}},
		{Name: "a CRD in the input", Settings: required, Input: PotWith("{}")},
		{Name: "a removed version is one error", Settings: required, Input: Document("batch/v1beta1", "CronJob", "c"), Want: []string{"[server/api-version]"}},
	})
}
