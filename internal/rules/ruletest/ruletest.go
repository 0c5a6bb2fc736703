// Package ruletest runs rules on inputs and compares what comes of it, for the tests of each group.
package ruletest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

var shared = pipeline.New()

// Outcome is what one pass made of an input.
type Outcome struct {
	Output  string
	Records []finding.Record
	// objects are those of the output.
	Objects []*manifest.Object
}

// Normalize runs the rules, and fails the test if one of them panics or a second pass changes anything.
func Normalize(t testing.TB, settings config.Config, input string) Outcome {
	t.Helper()
	return NormalizeFor(t, rule.Host{}, settings, input)
}

// NormalizeExample runs a rule's example, over its old objects if it has any.
func NormalizeExample(t testing.TB, example rule.Example) Outcome {
	t.Helper()
	host, err := example.Host(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return NormalizeFor(t, host, example.Settings, string(example.Text))
}

func NormalizeFor(t testing.TB, host rule.Host, settings config.Config, input string) Outcome {
	t.Helper()
	first := OnePass(t, host, settings, input)
	if second := OnePass(t, host, settings, first.Output); second.Output != first.Output {
		t.Errorf("a second pass changed the output\nfirst:\n%s\nsecond:\n%s", first.Output, second.Output)
	}
	return first
}

func OnePass(t testing.TB, host rule.Host, settings config.Config, input string) Outcome {
	t.Helper()
	job := pipeline.Job{Sources: []manifest.Source{{Name: "input.yaml", Data: []byte(input), Route: manifest.Route{IsAuthored: true}}}, Settings: settings, Host: host}
	result, err := shared.Normalize(t.Context(), job)
	if err != nil {
		t.Fatalf("%v\n%s", err, input)
	}
	text, err := manifest.Join(result.Streams)
	if err != nil {
		t.Fatalf("%v\n%s", err, input)
	}
	got := Outcome{Output: string(text.Bytes())}
	for _, o := range result.Objects {
		got.Records = append(got.Records, o.Records...)
		if !o.Dropped() {
			got.Objects = append(got.Objects, o)
		}
	}
	for _, record := range got.Records {
		if strings.Contains(record.Message, "the rule failed") || strings.Contains(record.Message+record.WayOut, "%!") {
			t.Errorf("%s\n%s", DescribeRecord(record), input)
		}
	}
	return got
}

// DescribeRecord returns "severity change Kind namespace/name field: message [rule]".
func DescribeRecord(r finding.Record) string {
	head := strings.Join(strings.Fields(fmt.Sprint(r.Severity, " ", r.Change, " ", r.Object, " ", r.Field)), " ")
	return fmt.Sprintf("%s: %s [%s]", head, r.Message, r.Rule)
}

func (o Outcome) String() string {
	var text strings.Builder
	for _, record := range o.Records {
		text.WriteString("  " + DescribeRecord(record) + "\n")
	}
	return text.String()
}

// Case is one input and all that must come of it.
type Case struct {
	Name     string
	Settings config.Config
	Host     rule.Host
	Input    string
	// want has a pattern for each record, in order: pieces of describeRecord's text, with " ... " between them.
	Want []string
	// edits are pairs of old and new text that turn the input into the output. None means that it is unchanged.
	Edits []string
}

// RunCases runs each case under the rules that only names, unless the case names its own.
func RunCases(t *testing.T, only string, cases []Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			got := NormalizeFor(t, c.Host, config.Config{Only: config.SplitList(only)}.Merge(c.Settings), c.Input)
			if !slices.EqualFunc(got.Records, c.Want, RecordMatches) {
				t.Errorf("records:\n%swant:\n  %s", got, strings.Join(c.Want, "\n  "))
			}
			want := c.Input
			for pair := range slices.Chunk(c.Edits, 2) {
				if !strings.Contains(want, pair[0]) {
					t.Fatalf("the input does not hold %q", pair[0])
				}
				want = strings.Replace(want, pair[0], pair[1], 1)
			}
			if got.Output != want {
				t.Errorf("output:\n%s\nwant:\n%s", got.Output, want)
			}
		})
	}
}

func RecordMatches(record finding.Record, pattern string) bool {
	text := DescribeRecord(record)
	for piece := range strings.SplitSeq(pattern, " ... ") {
		var found bool
		if _, text, found = strings.Cut(text, piece); !found {
			return false
		}
	}
	return true
}

// Findings turns pairs of an input's varying part and its expected records, joined by " AND ", into cases.
func Findings(input func(string) string, pairs ...string) []Case {
	var cases []Case
	for i := 0; i < len(pairs); i += 2 {
		c := Case{Name: pairs[i], Input: input(pairs[i])}
		if pairs[i+1] != "" {
			c.Want = strings.Split(pairs[i+1], " AND ")
		}
		cases = append(cases, c)
	}
	return cases
}
