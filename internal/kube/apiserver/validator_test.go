package apiserver

import (
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"
)

// The same property names recur at each level with other rules.
const nestedSchema = `
type: object
properties:
  a: {type: string, minLength: 2}
  b: {type: array, maxItems: 2, items: {type: object, required: [a], properties: {a: {type: integer, minimum: 1}, b: {type: string, enum: [xy]}}}}
  c: {type: object, additionalProperties: {type: object, properties: {a: {type: boolean}, b: {type: array, items: {type: string, pattern: ^x}}}}}
  e: {type: object, nullable: true, additionalProperties: false, properties: {a: {type: number, nullable: true}, b: {type: string, format: ipv4}}}
  d:
    type: object
    properties: {a: {type: integer}, b: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}}
    oneOf: [{required: [a], properties: {a: {maximum: 1}}}, {required: [b]}]
`

func randomValue(random *rand.Rand, depth int) any {
	scalars := []any{"x", "xy", int64(0), int64(1), int64(2), true, nil, 1.5}
	switch choice := random.IntN(3); {
	case depth == 0 || (choice == 0 && depth < 4):
		return scalars[random.IntN(len(scalars))]
	case choice == 1 && depth < 4:
		list := make([]any, random.IntN(4))
		for i := range list {
			list[i] = randomValue(random, depth-1)
		}
		return list
	}
	fields := map[string]any{}
	for range random.IntN(3) {
		fields[string(rune('a'+random.IntN(5)))] = randomValue(random, depth-1)
	}
	return fields
}

func TestTheQuickValidatorAgreesWithTheServers(t *testing.T) {
	var external apiextensionsv1.JSONSchemaProps
	var props apiextensions.JSONSchemaProps
	if err := yaml.UnmarshalStrict([]byte(nestedSchema), &external); err != nil {
		t.Fatal(err)
	}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &props, nil); err != nil {
		t.Fatal(err)
	}
	fresh, root, err := validation.NewSchemaValidator(&props)
	if err != nil {
		t.Fatal(err)
	}
	messages := func(result *validate.Result) (texts []string) {
		for _, err := range result.Errors {
			texts = append(texts, err.Error())
		}
		slices.Sort(texts)
		return texts
	}
	quick := newQuickValidator(fresh, root)
	random := rand.New(rand.NewPCG(1, 2))
	valid := 0
	const count = 20000
	for range count {
		value := randomValue(random, 4)
		got, want := messages(quick.Validate(value)), messages(fresh.Validate(value))
		if !slices.Equal(got, want) {
			t.Fatalf("%v gives %q, and with the server's validator %q", value, got, want)
		}
		if len(want) == 0 {
			valid++
		}
	}
	if valid < count/10 || valid > count*9/10 {
		t.Errorf("%d of %d values are valid, which tests one side too little", valid, count)
	}
}
