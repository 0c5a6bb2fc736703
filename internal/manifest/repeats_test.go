package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/manifest"
)

func TestLostKeys(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: 2\n":                            "",
		"a: 1\na: 2\na: 3\n":                      "a:1 a:2",
		"\ufeffa: 1\r\n\"a\": 2\r\n":              "a:1",
		"a:\n- b: 1\n  b: 2\n":                    "a[0].b:2",
		"a: {b: 1, b: 2}\n":                       "a.b:1",
		"a: 1\n---\na: 2\nb: 1\nb: 2\n":           "b:4",
		"a:\n  b: 1\na:\n  c: 2\n":                "a:1",
		"a:\n  b: 1\na:\n  b: 1\n  c: 2\n":        "",
		"a: [b]\na: [b, c]\n":                     "",
		"a: [b, c]\na: [b]\n":                     "a:1",
		"a:\na: {}\na: []\na: 1\n":                "",
		"a: &a {b: 1}\nc: {<<: *a, <<: *a, b: 2}": "",
		"a: &a [*a]\n":                            "",
	} {
		lost, err := manifest.LostKeys(manifest.Source{Data: []byte(text)})
		var got []string
		for _, key := range lost {
			got = append(got, fmt.Sprintf("%s:%d", key.Path, key.Line))
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q gives %q and %v, and wants %q", text, got, err, want)
		}
	}
}
