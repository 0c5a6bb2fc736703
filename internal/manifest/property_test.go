package manifest

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

var newValues = []any{
	"word", "", "yes", "1.10", "two\nlines", " #: ,]", "é\u2028😀", int64(7), 0.5, 1e30, true, nil,
	[]any{}, map[string]any{}, []any{"a", []any{int64(1)}}, map[string]any{"k": map[string]any{"on": []any{map[string]any{"a": "b", "c": nil}}}},
}

func fieldsBelow(f Field, found []Field) []Field {
	for _, child := range append(f.Entries(), f.Items()...) {
		if key := child.Key(); len(child.Path) > 1 || (key != "apiVersion" && key != "kind" && key != "items") {
			found = fieldsBelow(child, append(found, child))
		}
	}
	return found
}

// editAtRandom makes a few edits of every sort, and returns the objects that the output must then hold.
func editAtRandom(t testing.TB, stream *Stream, seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	for _, o := range stream.Objects() {
		for range random.IntN(5) {
			fields := fieldsBelow(o.Get(), nil)
			if len(fields) == 0 {
				o.Set(Keys("added"), "word")
				continue
			}
			f, value := fields[random.IntN(len(fields))], newValues[random.IntN(len(newValues))]
			_, isList := f.Value.([]any)
			switch choice := random.IntN(20); {
			case choice == 0:
				o.Drop()
			case choice == 1:
				o.DropDuplicateKeys()
			case choice == 2 && !f.Path.Last().IsIndex && f.Key() != "renamed":
				o.Rename(f.Path, "renamed")
			case choice < 8:
				o.Remove(f.Path)
			case choice < 16 && f.Map() != nil:
				o.Set(f.Path.Key("added"), value)
			case choice < 16 && isList:
				o.Append(f.Path, value)
			default:
				o.Set(f.Path, value)
			}
		}
	}
	return asJSON(t, valuesOf(stream))
}

func FuzzSplice(f *testing.F) {
	for i, c := range splices {
		f.Add([]byte(first+c.input), uint64(i))
	}
	for i, c := range spellings {
		f.Add([]byte(strings.ReplaceAll(c.input, "kind: A\n-", "kind: A\na: [b, {c: d}]\n-")), uint64(i))
	}
	f.Fuzz(func(t *testing.T, input []byte, seed uint64) {
		stream, err := Load(t.Context(), Source{Data: input})
		if _, unreadable := asKubectl(input); err != nil || unreadable != nil {
			return
		}
		want := editAtRandom(t, stream, seed)
		checkHolds(t, written(t, stream), want)
	})
}

// checkSplices also fails if a fragment had to be encoded anew, which would lose its layout.
func checkSplices(t *testing.T, input string, seed uint64) {
	t.Helper()
	stream := load(t, input)
	want := editAtRandom(t, stream, seed)
	checkHolds(t, written(t, stream), want)
	for _, o := range stream.Objects() {
		if o.fragment.reencoded {
			t.Fatalf("seed %d: splicing failed for\n%.2000s\nwanted\n%.2000s", seed, o.fragment.text, o.fragment.output)
		}
	}
}

func TestRandomEditsAreSpliced(t *testing.T) {
	testenv.Slow(t)
	for _, c := range splices {
		for seed := range uint64(200) {
			checkSplices(t, first+strings.TrimSuffix(c.input, "\n")+"\n", seed)
		}
	}
}

func TestRandomEditsAreSplicedIntoRealManifests(t *testing.T) {
	testenv.Slow(t)
	for _, path := range testenv.Glob(t, testenv.Shared(t, "corpus", "*.yaml")) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if got := written(t, load(t, string(text))); got != string(text) {
			t.Errorf("%s does not come out byte for byte", path)
		}
		for seed := range uint64(min(20, 1+300_000/len(text))) {
			checkSplices(t, string(text), seed)
		}
	}
}
