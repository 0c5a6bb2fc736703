package ruletest

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/manifest"
)

var wrongShapes = []any{
	nil, "", "text", ":", "TZ=", "/", "1e999999999", int64(0), int64(-1), int64(1) << 62, 0.5, true,
	[]any{}, []any{nil}, []any{"text", int64(1)}, []any{[]any{}}, []any{map[string]any{}},
	map[string]any{}, map[string]any{"name": nil}, map[string]any{"name": []any{"text"}},
}

// RunTable is [RunCases] for [Findings]. It also feeds the rules each input with values of the wrong shape, on which none may panic.
func RunTable(t *testing.T, only string, input func(string) string, pairs ...string) {
	t.Helper()
	cases := Findings(input, pairs...)
	RunCases(t, only, cases)
	random := rand.New(rand.NewPCG(7, 7))
	for _, c := range cases {
		for range 10 {
			OnePass(t, deploy.App{}, config.Config{Only: config.SplitList(only)}, WithWrongShapes(t, []byte(c.Input), random))
		}
	}
}

// WithWrongShapes replaces up to two values in each object.
func WithWrongShapes(t *testing.T, input []byte, random *rand.Rand) string {
	t.Helper()
	stream, err := manifest.Load(t.Context(), manifest.Source{Data: input})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, o := range stream.Objects() {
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
