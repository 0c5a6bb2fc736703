package manifest

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestItemsThatAreNoListAreRefused(t *testing.T) {
	for text, isRefused := range map[string]bool{
		"apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems: 3\n":      true,
		"apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems: {a: b}\n": true,
		`{"apiVersion": "v1", "kind": "List", "items": "none"}`:                    true,
		"apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n":        false,
		"apiVersion: demo.example/v1\nkind: ShoppingList\nitems: {eggs: 6}\n":      false,
	} {
		_, err := Load(t.Context(), Source{Data: []byte(text)})
		if _, isOfInput := errors.AsType[*InputError](err); isOfInput != isRefused {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestAliasesOfBinaryValuesAreRefusedUndecoded(t *testing.T) {
	head := "apiVersion: v1\nkind: Thing\nblob: &b !!binary " + strings.Repeat("QUJD", 50_000) + "\n"
	for name, text := range map[string]string{
		"flat":             head + "copies: [" + strings.Repeat("*b, ", 2000) + "]\n",
		"nested":           head + "some: &s [" + strings.Repeat("*b, ", 40) + "]\nmore: [" + strings.Repeat("*s, ", 40) + "]\n",
		"in a List's head": head + "copies: [" + strings.Repeat("*b, ", 2000) + "]\nitems:\n- {}\n",
	} {
		var err error
		used := allocatedBy(func() { _, err = Load(t.Context(), Source{Data: []byte(text)}) })
		if err == nil || !strings.Contains(err.Error(), "aliases expand") || used > 50<<20 {
			t.Errorf("%s: %d MiB, %v", name, used>>20, err)
		}
	}
	if _, err := Load(t.Context(), Source{Data: []byte(head + "copy: *b\n")}); err != nil {
		t.Error(err)
	}
}

func TestThePreviewsOfAListShareOneParse(t *testing.T) {
	text := "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, data: &d {a: b}}\n"
	for i := range 300 {
		text += fmt.Sprintf("- {apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}, data: *d}\n", i)
	}
	stream, err := Load(t.Context(), Source{Data: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	used := allocatedBy(func() {
		for _, o := range stream.Objects()[1:] {
			o.Set(Keys("data", "a"), "c")
			o.Finish()
			if before, after, _ := o.Preview(); !strings.Contains(string(before), "a: b") || !strings.Contains(string(after), "a: c") || !strings.Contains(string(before), o.Name()) {
				t.Fatalf("%s became %s", before, after)
			}
		}
	})
	if used > 30<<20 {
		t.Errorf("the previews took %d MiB", used>>20)
	}
}
