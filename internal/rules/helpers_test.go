package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// outcome is what one pass made of an input.
type outcome struct {
	output  string
	records []manifest.Record
	// objects are those of the output.
	objects []*manifest.Object
}

// normalize runs the rules, and fails the test if one of them panics or a second pass changes anything.
func normalize(t testing.TB, settings config.Config, input string) outcome {
	t.Helper()
	return normalizeFor(t, Host{}, settings, input)
}

func normalizeFor(t testing.TB, host Host, settings config.Config, input string) outcome {
	t.Helper()
	first := onePass(t, host, settings, input)
	if second := onePass(t, host, settings, first.output); second.output != first.output {
		t.Errorf("a second pass changed the output\nfirst:\n%s\nsecond:\n%s", first.output, second.output)
	}
	return first
}

func onePass(t testing.TB, host Host, settings config.Config, input string) outcome {
	t.Helper()
	engine, err := NewEngine(settings)
	if err != nil {
		t.Fatal(err)
	}
	stream, err := manifest.Open(manifest.Source{Name: "input.yaml", Data: []byte(input)})
	if err != nil {
		t.Fatal(err)
	}
	streams := []*manifest.Stream{stream}
	objects, err := engine.Run(t.Context(), host, streams)
	if err != nil {
		t.Fatalf("%v\n%s", err, input)
	}
	text, err := manifest.Join(streams)
	if err != nil {
		t.Fatalf("%v\n%s", err, input)
	}
	got := outcome{output: string(text.Bytes())}
	for _, o := range objects {
		got.records = append(got.records, o.Records...)
		if !o.Dropped() {
			got.objects = append(got.objects, o)
		}
	}
	for _, record := range got.records {
		if strings.Contains(record.Message, "the rule failed") || strings.Contains(record.Message+record.WayOut, "%!") {
			t.Errorf("%s\n%s", describeRecord(record), input)
		}
	}
	return got
}

// describeRecord returns "severity change Kind namespace/name field: message [rule]".
func describeRecord(r manifest.Record) string {
	head := strings.Join(strings.Fields(fmt.Sprint(r.Severity, " ", r.Change, " ", r.Object, " ", r.Field)), " ")
	return fmt.Sprintf("%s: %s [%s]", head, r.Message, r.Rule)
}

func (o outcome) String() string {
	var text strings.Builder
	for _, record := range o.records {
		text.WriteString("  " + describeRecord(record) + "\n")
	}
	return text.String()
}

// ruleCase is one input and all that must come of it.
type ruleCase struct {
	name     string
	settings config.Config
	host     Host
	input    string
	// want has a pattern for each record, in order: pieces of describeRecord's text, with " ... " between them.
	want []string
	// edits are pairs of old and new text that turn the input into the output. None means that it is unchanged.
	edits []string
}

// runCases runs each case under the rules that only names, unless the case names its own.
func runCases(t *testing.T, only string, cases []ruleCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got := normalizeFor(t, c.host, config.Config{Only: config.SplitList(only)}.Merge(c.settings), c.input)
			if !slices.EqualFunc(got.records, c.want, recordMatches) {
				t.Errorf("records:\n%swant:\n  %s", got, strings.Join(c.want, "\n  "))
			}
			want := c.input
			for pair := range slices.Chunk(c.edits, 2) {
				if !strings.Contains(want, pair[0]) {
					t.Fatalf("the input does not hold %q", pair[0])
				}
				want = strings.Replace(want, pair[0], pair[1], 1)
			}
			if got.output != want {
				t.Errorf("output:\n%s\nwant:\n%s", got.output, want)
			}
		})
	}
}

func recordMatches(record manifest.Record, pattern string) bool {
	text := describeRecord(record)
	for piece := range strings.SplitSeq(pattern, " ... ") {
		var found bool
		if _, text, found = strings.Cut(text, piece); !found {
			return false
		}
	}
	return true
}

// document returns one object, with its marker. id is NAME or NAMESPACE/NAME, and each line is a top-level entry,
// or an entry of metadata if it is indented and comes first.
func document(apiVersion, kind, id string, lines ...string) string {
	text := fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata:\n", apiVersion, kind)
	if namespace, name, found := strings.Cut(id, "/"); found {
		text += fmt.Sprintf("  name: %s\n  namespace: %s\n", name, namespace)
	} else {
		text += fmt.Sprintf("  name: %s\n", id)
	}
	for _, line := range lines {
		text += line + "\n"
	}
	return text
}
