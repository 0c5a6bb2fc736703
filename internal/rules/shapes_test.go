package rules_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
	"github.com/preadmit/preadmit/internal/testenv"
)

var wrongShapes = []any{
	nil, "", "text", ":", int64(0), int64(-1), int64(1) << 62, 0.5, true,
	[]any{}, []any{nil}, []any{"text", int64(1)}, []any{[]any{}}, []any{map[string]any{}},
	map[string]any{}, map[string]any{"name": nil}, map[string]any{"name": []any{"text"}},
}

// Normalize fails the test on a panic, and on a second pass that changes anything.
func TestOperatorRulesSurviveWrongShapes(t *testing.T) {
	testenv.Slow(t)
	settings := config.Config{Enable: []string{"*"}, Disable: []string{"repair/*", "server/*"}}
	for i, r := range rules.All {
		if !isOperatorRule(r) || r.ID == "argocd/large-objects" {
			continue
		}
		t.Run(r.ID, func(t *testing.T) {
			random := rand.New(rand.NewPCG(5, uint64(i)))
			fires, nearMiss := examplesOf(t, r)
			for _, example := range [][]byte{fires.Text, nearMiss.Text} {
				stream, err := manifest.Load(t.Context(), manifest.Source{Data: example})
				if err != nil {
					t.Fatal(err)
				}
				for range 60 {
					Normalize(t, settings, withWrongShapes(t, stream.Objects(), random))
				}
			}
		})
	}
}

func withWrongShapes(t *testing.T, objects []*manifest.Object, random *rand.Rand) string {
	var text strings.Builder
	for _, o := range objects {
		value := runtime.DeepCopyJSON(o.Value())
		for range random.IntN(3) {
			setters := settersBelow(value, true)
			setters[random.IntN(len(setters))](runtime.DeepCopyJSONValue(wrongShapes[random.IntN(len(wrongShapes))]))
		}
		encoded, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		text.WriteString("---\n" + string(encoded) + "\n")
	}
	return text.String()
}

// settersBelow returns a function that replaces each value, apart from the two that make an object.
func settersBelow(value any, isRoot bool) []func(any) {
	var setters []func(any)
	holder := manifest.Field{Value: value}
	for i, item := range holder.Items() {
		setters = append(setters, func(v any) { value.([]any)[i] = v })
		setters = append(setters, settersBelow(item.Value, false)...)
	}
	for _, entry := range holder.Entries() {
		if !isRoot || (entry.Key() != "apiVersion" && entry.Key() != "kind") {
			setters = append(setters, func(v any) { holder.Map()[entry.Key()] = v })
			setters = append(setters, settersBelow(entry.Value, false)...)
		}
	}
	return setters
}
