package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"testing"

	kjson "k8s.io/apimachinery/pkg/util/json"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// asKubectl reads a stream with kubectl's own decoder, which rests on sigs.k8s.io/yaml, and unwraps Lists.
func asKubectl(text []byte) ([]map[string]any, error) {
	decoder := kyaml.NewYAMLOrJSONDecoder(bytes.NewReader(bytes.TrimPrefix(text, byteOrderMark)), 4096)
	var objects []map[string]any
	for {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(raw) == 0 {
			continue
		}
		var object map[string]any
		if err := kjson.Unmarshal(raw, &object); err != nil {
			return nil, err
		}
		if object != nil {
			objects = appendUnwrapped(objects, object)
		}
	}
}

func appendUnwrapped(objects []map[string]any, object map[string]any) []map[string]any {
	if !isList(object) {
		return append(objects, object)
	}
	for _, item := range (Field{Value: object["items"]}).Items() {
		objects = appendUnwrapped(objects, item.Map())
	}
	return objects
}

// asJSON makes values comparable whichever number type they have.
func asJSON(t testing.TB, objects []map[string]any) string {
	t.Helper()
	encoded, err := json.Marshal(append([]map[string]any{}, objects...))
	if err != nil {
		t.Fatal(err)
	}
	var generic any
	if err := json.Unmarshal(encoded, &generic); err != nil {
		t.Fatal(err)
	}
	encoded, _ = json.Marshal(generic)
	return string(bytes.ReplaceAll(encoded, []byte("-0"), []byte("0")))
}

func load(t testing.TB, text string) *Stream {
	t.Helper()
	stream, err := Load(t.Context(), Source{Data: []byte(text)})
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return stream
}

func valuesOf(stream *Stream) []map[string]any {
	var values []map[string]any
	for _, o := range stream.Objects() {
		if !o.Dropped() {
			values = append(values, o.Value())
		}
	}
	return values
}

func written(t testing.TB, streams ...*Stream) string {
	t.Helper()
	text, err := Join(streams)
	if err != nil {
		t.Fatal(err)
	}
	return string(text.Bytes())
}

// checkHolds fails unless kubectl reads want from output, and preadmit passes output through unchanged.
func checkHolds(t testing.TB, output, want string) {
	t.Helper()
	objects, err := asKubectl([]byte(output))
	if err != nil {
		t.Fatalf("kubectl cannot read the output: %v\n%q", err, output)
	}
	if got := asJSON(t, objects); got != want {
		t.Fatalf("kubectl reads\n%s\nwant\n%s\nfrom\n%q", got, want, output)
	}
	if again := written(t, load(t, output)); again != output {
		t.Fatalf("a second pass turns\n%q\ninto\n%q", output, again)
	}
}
