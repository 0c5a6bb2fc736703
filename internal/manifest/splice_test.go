package manifest

import (
	"strconv"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/redact"
)

// at parses a path such as a.0.b.
func at(spelled string) Path {
	var path Path
	for step := range strings.SplitSeq(spelled, ".") {
		if index, err := strconv.Atoi(step); err == nil {
			path = path.Index(index)
		} else {
			path = path.Key(step)
		}
	}
	return path
}

func set(path string, value any) func(*Object) { return func(o *Object) { o.Set(at(path), value) } }

func add(path string, value any) func(*Object) { return func(o *Object) { o.Append(at(path), value) } }

func remove(paths ...string) func(*Object) {
	return func(o *Object) {
		for _, path := range paths {
			o.Remove(at(path))
		}
	}
}

var nested = map[string]any{"names": []any{"x"}}

var splices = []struct {
	name, input string
	edit        func(*Object)
	want        string
}{
	{"a key joins its map", "a:\n    b: 1 # one\n\n# next\nc: 2\n", set("a.d", "x"), "a:\n    b: 1 # one\n    d: x\n\n# next\nc: 2\n"},
	{"a key joins an item", "a:\n-   b: 1\n- c: 2\n", set("a.0.d", "x"), "a:\n-   b: 1\n    d: x\n- c: 2\n"},
	{"a key follows a folded scalar", "a:\n  b: >+\n    one\n      two\n\nc: 2\n", set("a.d", "x"), "a:\n  b: >+\n    one\n      two\n\n  d: x\nc: 2\n"},
	{"a key follows a scalar of several lines", "a:\n- b: one\n    two\n", set("a.0.d", "x"), "a:\n- b: one\n    two\n  d: x\n"},
	{"a key precedes a block scalar that ends the file", "a:\n  b: |\n    text", set("a.d", "x"), "a:\n  d: x\n  b: |\n    text"},
	{"the file has no final line end", "a: 1", set("b", "x"), "a: 1\nb: x"},
	{"missing maps are made", "a:\n", set("a.b.c", true), "a:\n  b:\n    c: true\n"},
	{"a flow map grows", "a: {b: 1} # one\n", set("a.c", nested), "a: {b: 1, c: {names: [x]}} # one\n"},
	{"an empty flow map grows", "a: {}\n", set("a.c", "x"), "a: {c: x}\n"},
	{"a flow list grows", "a: [b, ]\n", add("a", "c"), "a: [b, c, ]\n"},
	{"a block list grows", "a:\n  - b\nc: 1\n", add("a", nested), "a:\n  - b\n  - names:\n    - x\nc: 1\n"},
	{"a null becomes a scalar", "a: # why\nb: 1\n", set("a", ""), "a: \"\" # why\nb: 1\n"},
	{"quotes are kept", "a: 'x'\nb: \"x\"\n", func(o *Object) { set("a", "it's")(o); set("b", "z")(o) }, "a: 'it''s'\nb: \"z\"\n"},
	{"ambiguous strings are quoted", "a: []\n", set("a", []any{"y", "1.10", "0o17", "2024-01-02", "1e3", "null", "500m"}), "a: [\"y\", \"1.10\", \"0o17\", \"2024-01-02\", \"1e3\", \"null\", 500m]\n"},
	{"characters are not bytes", "é: {😀: 1, b: 2}\n", set("é.b", int64(3)), "é: {😀: 1, b: 3}\n"},
	{"a key is read as kubectl reads it", "on: 1\n", set("true", int64(2)), "on: 2\n"},
	{"an entry goes with its lines", "a:\n  # about b\n  b:\n    c: |\n      text\n\n  d: 1\n", remove("a.b"), "a:\n  # about b\n\n  d: 1\n"},
	{"the entry on a dash's line goes", "a:\n- b: 1\n  c: 2\n", remove("a.0.b"), "a:\n- c: 2\n"},
	{"a comment below a dash stays", "a:\n- b: 1\n  # about c\n  c: 2\n", remove("a.0.b"), "a:\n- \n  # about c\n  c: 2\n"},
	{"the last entry leaves an empty map", "a: # why\n  b: 1\nc: 2\n", remove("a.b"), "a: {} # why\nc: 2\n"},
	{"flow entries go", "a: {b: 1, c: 2, d: 3}\n", remove("a.b", "a.d"), "a: {c: 2}\n"},
	{"an edit follows a moved item", "a:\n- b: 1\n- b: 2 # two\n", func(o *Object) { remove("a.0")(o); set("a.0.b", "x")(o) }, "a:\n- b: x # two\n"},
	{"a rename keeps the comments", "a:\n  # about b\n  b: 1\n", func(o *Object) { o.Rename(at("a"), "c"); set("c.b", "x")(o) }, "c:\n  # about b\n  b: x\n"},
	{"duplicates go", "a: 1\nb: {c: 1, c: 2}\na: 2\n", (*Object).DropDuplicateKeys, "b: {c: 2}\na: 2\n"},
	{"the last duplicate is the one edited", "a: 1\na: 2\n", set("a", int64(3)), "a: 1\na: 3\n"},
	{"an edit does not leak from an anchor", "a: &x\n  b: 1\nc: *x\n", set("a.d", int64(2)), "a: &x\n  b: 1\n  d: 2\nc:\n  b: 1\n"},
	{"an edit does not leak from an alias", "a: &x {b: 1}\nc: *x\nd: *x\n", set("c.b", int64(2)), "a: &x {b: 1}\nc:\n  b: 2\nd: *x\n"},
	{"an alias stays when both get the edit", "a: &x {b: 1}\nc: *x\n", func(o *Object) { set("a.d", "e")(o); set("c.d", "e")(o) }, "a: &x {b: 1, d: e}\nc: *x\n"},
	{"an alias outlives its anchor", "a: &x 80\nb: *x\n", set("a", "80"), "a: \"80\"\nb: 80\n"},
	{"a merged key is overridden", "a: &x {b: 1, c: 2}\nd:\n  <<: *x\n", set("d.b", int64(3)), "a: &x {b: 1, c: 2}\nd:\n  <<: *x\n  b: 3\n"},
	{"a merged key goes", "a: &x {b: 1, c: 2}\nd:\n  <<: *x\n  e: 3\n", remove("d.b"), "a: &x {b: 1, c: 2}\nd:\n  e: 3\n  c: 2\n"},
	{"a merge does not pass an edit on", "a: &x {b: 1}\nd:\n  <<: *x\n  e: 3\n", set("a.b", int64(2)), "a: &x {b: 2}\nd:\n  <<: *x\n  e: 3\n  b: 1\n"},
}

func TestOnlyTheEditedLinesChange(t *testing.T) {
	for _, c := range splices {
		t.Run(c.name, func(t *testing.T) {
			for _, lineEnd := range []string{"\n", "\r\n"} {
				spell := func(text string) string { return strings.ReplaceAll(first+text, "\n", lineEnd) }
				stream := load(t, spell(c.input))
				c.edit(stream.Objects()[0])
				if got := written(t, stream); got != spell(c.want) {
					t.Errorf("got\n%q\nwant\n%q", got, spell(c.want))
				}
			}
		})
	}
}

func TestJSONStaysJSON(t *testing.T) {
	const head = "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"A\",\n\t\"a\\/\": \"\\ud83d\\ude00\""
	stream := load(t, head+",\n\t\"b\": 1\n}\n")
	o := stream.Objects()[0]
	o.Remove(at("b"))
	o.Set(at("c"), nested)
	want := head + ",\n\t\"c\": {\"names\": [\"x\"]}\n}\n"
	if got := written(t, stream); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDroppingLeavesTheRest(t *testing.T) {
	const jsonHead = `{"apiVersion": "v1", "kind": "List", "items": [`
	for input, want := range map[string]string{
		"# top\n---\n" + first + "---\n" + second:                                "# top\n---\n" + second,
		listHead + "# A\n- " + firstJSON + "\n# B\n- " + secondJSON + "\n":       listHead + "# B\n- " + secondJSON + "\n",
		listHead + "- " + firstJSON + "\nmetadata: {}\n":                         listHead + "  []\nmetadata: {}\n",
		listHead + "- {apiVersion: &v v1, kind: A}\n- {apiVersion: *v, kind: B}": listHead + "- {apiVersion: v1, kind: B}",
		jsonHead + firstJSON + ", " + secondJSON + "]}":                          jsonHead + secondJSON + "]}",
	} {
		stream := load(t, input)
		stream.Objects()[0].Drop()
		if got := written(t, stream); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPositionsAndSpellingsSurviveEdits(t *testing.T) {
	o := load(t, first+"---\n# Source: chart/templates/b.yaml\n"+second+"x: &x {v: 1.10}\na:\n- one\n- <<: *x\n  w: yes\n").Objects()[1]
	o.Remove(at("a.0"))
	want := finding.Position{Line: 11, Column: 3, Template: "chart/templates/b.yaml"}
	if got := o.Position(at("a.0.w")); got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
	if got := o.Position(at("a.0.missing")).Line; got != 10 {
		t.Errorf("a missing field is placed on line %d", got)
	}
	if got := o.Typed(at("a.0.v")) + " " + o.Typed(at("a.0.w")); got != "1.10 yes" {
		t.Errorf("typed as %s", got)
	}
}

func TestSecretsAreMaskedInRecordsAndPreviews(t *testing.T) {
	o := load(t, "apiVersion: v1\nkind: Secret\nmetadata: {name: s, data: {a: [hunter2]}}\ndata: {a: hunter2, b: hunter2, c:hunter2}\ndatta: hunter2\n").Objects()[0]
	o.Report(at("data.a"), finding.Record{Old: "hunter2", New: "hunter3"})
	o.Set(at("data.a"), "hunter3")
	o.Finish()
	before, after, _ := o.Preview()
	if r := o.Records[0]; r.Old != redact.Mask || r.New != redact.Mask || strings.Contains(string(before)+string(after), "hunter") {
		t.Errorf("a value shows: %v\n%s\n%s", r, before, after)
	}
	if strings.Count(string(after), "changed") != 1 {
		t.Errorf("the preview does not mark the one changed value:\n%s", after)
	}
}
