package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/finding"
)

func change(kind finding.Change, field, message string) finding.Record {
	return finding.Record{Rule: "a/b", Position: finding.Position{File: "app.yaml", Line: 99}, Change: kind, Field: field, Message: message}
}

func TestDiff(t *testing.T) {
	const header = "--- app.yaml\tPod shop/p\n+++ app.yaml\tPod shop/p\n"
	for name, test := range map[string]struct {
		preview Preview
		records []finding.Record
		want    string
	}{
		"each reason follows its own change, and lines count from the top of the file": {
			Preview{
				Before:    []byte("list:\r\n- v: 1\r\n  w: x\r\n- v: y\r\nend: z"),
				After:     []byte("list:\r\n- v: \"1\"\r\n  w: x\r\n  action: a\r\n- v: y\r\n  action: a\r\nend: z"),
				FirstLine: 11, Places: []Place{{Line: 2}, {Line: 4}, {Line: 2}},
			},
			[]finding.Record{change(finding.Added, "list[0].action", "first"), change(finding.Added, "list[1].action", "second"), change(finding.Replaced, "list[0].v", "quoted")},
			header + `@@ -11,5 +11,7 @@
 list:
-- v: 1
+- v: "1"
# a/b: list[0].v: quoted
   w: x
+  action: a
# a/b: list[0].action: first
 - v: y
+  action: a
# a/b: list[1].action: second
 end: z
`,
		},
		"a later hunk counts the lines that an earlier one added": {
			Preview{Before: []byte("a\nb\nc\nd\ne\nf\ng\nh\ni\nj: 1\n"), After: []byte("new: 1\na\nb\nc\nd\ne\nf\ng\nh\ni\n"), Places: []Place{{Line: 0}, {Line: 0}}},
			[]finding.Record{change(finding.Removed, "j", "gone"), change(finding.Added, "new", "added")},
			header + "@@ -1,3 +1,4 @@\n+new: 1\n# a/b: new: added\n a\n b\n c\n@@ -7,4 +8,3 @@\n g\n h\n i\n-j: 1\n# a/b: j: gone\n",
		},
		"a dropped object goes to /dev/null": {
			Preview{Before: []byte("a: 1\n"), Places: []Place{{Line: 1}}},
			[]finding.Record{change(finding.Dropped, "", "useless")},
			"--- app.yaml\tPod shop/p\n+++ /dev/null\tPod shop/p\n@@ -1,1 +0,0 @@\n-a: 1\n# a/b: useless\n",
		},
		"a change that masking hides is still named": {
			Preview{Before: []byte("a: (secret)\n"), After: []byte("a: (secret)\n"), Places: []Place{{Line: 0}}},
			[]finding.Record{change(finding.Removed, "a", "repeated")},
			header + "# a/b: a: repeated\n",
		},
	} {
		o := object("Pod", "p", true, test.records...)
		o.Preview = &test.preview
		for i, record := range o.Records {
			o.Preview.Places[i].Key = record.Field[strings.LastIndex(record.Field, ".")+1:]
		}
		if got := printed(t, "diff", Report{Apps: []Outcome{{Origin: Origin{}, Objects: []Object{o}}}}); got != test.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, test.want)
		}
	}
}

func TestDiffInColour(t *testing.T) {
	o := object("Pod", "p", true, change(finding.Replaced, "a", "why"))
	o.Preview = &Preview{Before: []byte("a: 1\n"), After: []byte("a: 2\n"), Places: []Place{{Line: 1}}}
	var text strings.Builder
	if err := Diff(&text, Report{Apps: []Outcome{{Origin: Origin{}, Objects: []Object{o}}}}, true); err != nil || !strings.Contains(text.String(), "\x1b[31m-a: 1\x1b[0m\n\x1b[32m+a: 2\x1b[0m\n") {
		t.Errorf("%v: %q", err, text.String())
	}
}

func TestEachOfManyChangesFindsItsKey(t *testing.T) {
	var lines []diffLine
	for i := range 1000 {
		lines = append(lines, diffLine{sign: ' ', number: i + 1}, diffLine{sign: '+', text: fmt.Sprintf(`- {"key%d": a}`, i), number: i + 1})
	}
	changed := indexChanges(lines)
	for i := range 1000 {
		if got := changed.endOf(change(finding.Added, "", ""), Place{Line: 1, Key: fmt.Sprint("key", i)}); got != 2*i+1 {
			t.Fatalf("key%d ends at line %d", i, got)
		}
	}
}
