package manifest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/preadmit/preadmit/internal/finding"
)

const (
	first      = "apiVersion: v1\nkind: A\n"
	second     = "apiVersion: v1\nkind: B\n"
	firstJSON  = `{"apiVersion": "v1", "kind": "A"}`
	secondJSON = `{"apiVersion": "v1", "kind": "B"}`
	both       = `[{"apiVersion":"v1","kind":"A"},{"apiVersion":"v1","kind":"B"}]`
	listHead   = "apiVersion: v1\nkind: List\nitems:\n"
)

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

// spellings all hold the objects of both. A non-empty output differs from the input, so that kubectl can read it.
var spellings = []struct{ name, input, output string }{
	{"plain", first + "---\n" + second, ""},
	{"no final line end", first + "---\n" + strings.TrimSpace(second), ""},
	{"CRLF", strings.ReplaceAll(first+"---\n"+second, "\n", "\r\n"), ""},
	{"CR", strings.ReplaceAll(first+"---\n"+second, "\n", "\r"), first + "---\n" + second},
	{"byte order mark", "\uFEFF---\n" + first + "---\n" + second, ""},
	{"files joined with their byte order marks", first + "\uFEFF---\n" + second, first + "---\n" + second},
	{"UTF-16 LE", inUTF16(binary.LittleEndian, first+"---\n"+second), first + "---\n" + second},
	{"UTF-16 BE", inUTF16(binary.BigEndian, first+"---\n"+second), first + "---\n" + second},
	{"comments on markers", "--- # one\n" + first + "---\t# two\n" + second, ""},
	{"blank documents", "---\n---\n# nothing\n---\n" + first + "---\n\n---\nnull\n---\n" + second + "---\n# end", ""},
	{"end markers", first + "...\n---\n" + second + "...\n", ""},
	{"an end marker alone between objects", first + "...\n" + second, first + "...\n---\n" + second},
	{"a directive", "%YAML 1.1\n---\n" + first + "---\n" + second, "---\n" + first + "---\n" + second},
	{"content on the marker's line", "--- {apiVersion: v1, kind: A}\n---\n" + second, "---\n {apiVersion: v1, kind: A}\n---\n" + second},
	{"concatenated JSON", firstJSON + secondJSON + "\n", ""},
	{"JSON among YAML", first + "---\n" + secondJSON + "\n", ""},
	{"concatenated JSON among markers", "---\n" + firstJSON + "\n" + secondJSON, "---\n" + firstJSON + "\n---\n" + secondJSON},
	{"a List", listHead + "- apiVersion: v1\n  kind: A\n# B\n- {apiVersion: v1, kind: B}\nmetadata: {}\n", ""},
	{"a List after an object", first + "---\nitems:\n  - apiVersion: v1\n    kind: B\nkind: BList\napiVersion: v1\n", ""},
	{"nested Lists", listHead + "- apiVersion: v1\n  kind: List\n  items: [" + firstJSON + "]\n- " + secondJSON + "\n", ""},
	{"a List whose items share an anchor", listHead + "- {apiVersion: &v v1, kind: A}\n- {apiVersion: *v, kind: B}\n", ""},
	{"an empty List", first + "---\napiVersion: v1\nkind: List\nitems: []\n---\n" + second, ""},
	{"a JSON List", `{"items": [` + firstJSON + ",\n\t" + secondJSON + `], "apiVersion": "v1", "kind": "List"}`, ""},
}

func TestEverySpellingGivesTheSameObjects(t *testing.T) {
	for _, c := range spellings {
		t.Run(c.name, func(t *testing.T) {
			stream := load(t, c.input)
			if got := asJSON(t, valuesOf(stream)); got != both {
				t.Errorf("read %s", got)
			}
			output, want := written(t, stream), c.output
			if want == "" {
				want = c.input
			}
			if output != want {
				t.Errorf("wrote %q, want %q", output, want)
			}
			checkHolds(t, output, both)
		})
	}
}

func TestFileKeepsItsEncoding(t *testing.T) {
	for name, encode := range map[string]func(string) string{
		"UTF-16":          func(text string) string { return inUTF16(binary.LittleEndian, text) },
		"byte order mark": func(text string) string { return "\uFEFF" + text },
		"CR":              func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
	} {
		stream := load(t, encode(first+"a: 😀\n"))
		stream.Objects()[0].Set(Keys("b"), "é")
		if got, err := stream.File(); err != nil || string(got) != encode(first+"a: 😀\nb: \"é\"\n") {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestJoinedSourcesAreOneYAMLStream(t *testing.T) {
	got := written(t, load(t, "\uFEFF"+strings.TrimSpace(first)), load(t, "# nothing"), load(t, `{"apiVersion":"v1","kind":"B","a":"\ud83d\ude00\/"}`))
	if want := first + "# nothing\n---\na: \"😀/\"\n" + second; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestValuesAreThoseThatKubectlSends(t *testing.T) {
	for text, want := range map[string]string{
		"v: on":                     "true",
		"v: 0644":                   "420",
		"v: 1.0":                    "1",
		"v: 1_000":                  "1000",
		"v: 2024-01-02":             `"2024-01-02"`,
		"v: {1: a, no: b}":          `{"1": "a", "false": "b"}`,
		"v: a\nv: b":                `"b"`,
		"v: |\n  text":              `"text\n"`,
		"x: &x {a: 1}\nv: {<<: *x}": `{"a": 1}`,
	} {
		if got := Inline(load(t, first+text).Objects()[0].Get("v").Value); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestItemsOfATypedListTakeItsKind(t *testing.T) {
	got := load(t, "apiVersion: v1\nkind: SecretList\nitems:\n- metadata: {name: a}\n").Objects()[0].Ref()
	if want := (finding.Ref{APIVersion: "v1", Kind: "Secret", Name: "a"}); got != want {
		t.Errorf("got %v", got)
	}
}

func aliasBomb() string {
	text := first + "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	return text
}

func TestErrorsNameTheLineInTheSource(t *testing.T) {
	const before = first + "---\n"
	for _, c := range []struct{ name, input, want string }{
		{"a tab", before + second + "a:\n\tb: 1\n", "line 7: invalid YAML: found character"},
		{"a stray dash", before + second + "- a\nb: 1\n", "line 6: invalid YAML: did not find expected key"},
		{"a second colon", before + second + "a: b: c\nd: 1\n", "line 6: invalid YAML: mapping values"},
		{"an open quote", before + second + "a: \"hunter2\n", "line 6: invalid YAML"},
		{"no kind", before + "# note\napiVersion: v1\n", "line 5: the object has no kind"},
		{"no apiVersion", before + "kind: B\n", `line 4: this "B" has no apiVersion`},
		{"a bad apiVersion", before + "kind: B\napiVersion: a/b/c\n", "line 4: the apiVersion"},
		{"a long separator", before + second + "----\n" + first, "line 6: kubectl refuses a line"},
		{"a scalar", before + "hunter2\n", "line 4: this is not a Kubernetes object"},
		{"an item with no kind", listHead + "- " + firstJSON + "\n- a: 1\n", "line 5: the object has no kind"},
		{"a broken item", listHead + "- " + firstJSON + "\n- a: b: c\n", "line 5: invalid YAML"},
		{"text after an indented object", before + "  apiVersion: v1\n  kind: B\na: 1\n", "line 6: invalid YAML: more text follows"},
		{"broken JSON after good JSON", firstJSON + "\n{\"a\":\n hunter2}", "line 3: invalid JSON"},
		{"a value that starts with a star", before + second + "a: *hunter2\n", "line 6: invalid YAML: an alias has no anchor"},
		{"a wrong tag", before + second + "a: !!int hunter2\n", "line 6: invalid YAML: a value does not fit"},
		{"a template", before + second + "a: {{ hunter2 }}\n", "line 6: invalid YAML: a map key"},
		{"infinity", before + second + "a: .inf\n", "line 6: .inf and .nan"},
		{"keys that collide", before + second + "1: a\n\"1\": b\n", "line 4: two keys"},
		{"a control character", before + second + "a: \x1b\n", "line 6: invalid YAML: control characters"},
		{"Latin-1", before + "a: caf\xe9\n", "line 4: the text is not valid UTF-8"},
		{"binary data", before + "\x00", "line 4: this is binary data"},
		{"UTF-16 with no mark", inUTF16(binary.LittleEndian, first)[2:], "line 1: this is binary data"},
		{"lone surrogate", inUTF16(binary.LittleEndian, "# \uFFFD\n"+first) + "\x00\xD8a\x00", "line 4: the UTF-16 text is damaged"},
		{"Latin-1 after a mark", "\uFEFF" + before + "a: caf\xe9\n", "line 4: the text is not valid UTF-8"},
		{"cut UTF-16", inUTF16(binary.LittleEndian, first) + "a", "line 3: the UTF-16 text is damaged"},
		{"an alias cycle", before + second + "a: &a [*a]\n", "line 6: invalid YAML: an alias cycle"},
		{"an alias bomb", aliasBomb(), "line 1: YAML aliases expand"},
		{"a long text aliased often", first + "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 20) + "]\n", "line 1: YAML aliases expand"},
		{"deep YAML", first + "a: " + strings.Repeat("[", 1001) + strings.Repeat("]", 1001), "line 1: maps and lists nest deeper"},
		{"very deep YAML", first + "a: " + strings.Repeat("[", 100_000), "line 1: maps and lists nest deeper"},
		{"deep JSON", strings.Repeat(`{"a":`, 1002) + "1" + strings.Repeat("}", 1002), "line 1: maps and lists nest deeper"},
		{"a dense document", first + "a: [" + strings.Repeat("1,", MaxDensity) + "]", "line 1: the document holds more"},
		{"too many objects", strings.Repeat("{}", MaxObjects+1), "the input holds more"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := Load(t.Context(), Source{Data: []byte(c.input)})
			var fault *InputError
			if !errors.As(err, &fault) || !strings.HasPrefix(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestReadStopsAtTheLimit(t *testing.T) {
	if _, err := Read("", endless{}, 1<<20); err == nil || !strings.Contains(err.Error(), "limit of 1Mi") {
		t.Errorf("endless input: %v", err)
	}
	if source, err := Read("", io.LimitReader(endless{}, 1<<20), 1<<20); err != nil || len(source.Data) != 1<<20 {
		t.Errorf("input of exactly the limit: %d bytes, %v", len(source.Data), err)
	}
}

func FuzzSplit(f *testing.F) {
	for _, c := range spellings {
		f.Add([]byte(c.input))
	}
	for _, c := range splices {
		f.Add([]byte(first + c.input))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		stream, err := Load(t.Context(), Source{Data: input})
		if err != nil {
			if fault := (*InputError)(nil); !errors.As(err, &fault) || strings.Contains(err.Error(), "inside preadmit") {
				t.Fatal(err)
			}
			return
		}
		output := written(t, stream)
		theirs, err := asKubectl(input)
		if _, stillUnreadable := asKubectl([]byte(output)); err != nil && stillUnreadable != nil {
			return
		}
		theirs = slices.DeleteFunc(theirs, func(o map[string]any) bool { return o["kind"] == nil })
		if len(theirs) > len(stream.Objects()) {
			t.Fatalf("kubectl reads %d objects and preadmit %d", len(theirs), len(stream.Objects()))
		}
		checkHolds(t, output, asJSON(t, valuesOf(stream)))
	})
}

func TestJoinedFilesKeepTheirLastValues(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n"
	for _, ending := range []string{"  a: |\n    text\n", "  a: |+\n    text\n\n", "  a: |+\n    text", "  a: >\n    text\n"} {
		for _, next := range []string{"    # comment\n---\n" + head, "\n\n---\n" + head, "\n" + head, "      # only a comment\n", "\n"} {
			alone := load(t, head+ending).Objects()[0].Get("data", "a").Text()
			text, err := Join([]*Stream{load(t, head+ending), load(t, next)})
			if err != nil {
				t.Fatal(err)
			}
			if joined := load(t, string(text.Bytes())).Objects()[0].Get("data", "a").Text(); joined != alone {
				t.Errorf("%q before %q became %q", alone, next, joined)
			}
		}
	}
}

func TestTextKeepsAReplacementCharacterThatWasTyped(t *testing.T) {
	const want = "a: \uFFFD 😀\n"
	text, err := Source{Data: []byte(inUTF16(binary.BigEndian, want))}.Text()
	if err != nil || string(text) != want {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestTextDoesNotCopyPlainUTF8(t *testing.T) {
	data := []byte(first)
	if text, err := (Source{Data: data}).Text(); err != nil || &text[0] != &data[0] {
		t.Errorf("the text was copied, or failed: %v", err)
	}
}

// A walk through a folder reports the error of a file only if the file looks like a manifest.
func TestTheKeysOfBadlyEncodedTextCanBeFound(t *testing.T) {
	for name, data := range map[string]string{
		"UTF-16 with no mark":   inUTF16(binary.BigEndian, "# é\n"+first)[2:],
		"damage above the keys": "\xFF\xFE#\x00\x00\xD8" + inUTF16(binary.LittleEndian, "\n"+first)[2:],
	} {
		if text, err := (Source{Data: []byte(data)}).Text(); err == nil || !strings.HasSuffix(string(text), "\n"+first) {
			t.Errorf("%s: got %q, %v", name, text, err)
		}
	}
}
