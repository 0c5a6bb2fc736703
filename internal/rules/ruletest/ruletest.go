// Package ruletest runs rules on inputs and compares what comes of it, for the tests of each group.
package ruletest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

var shared = pipeline.New()

// Outcome is what one pass made of an input.
type Outcome struct {
	Output  string
	Records []finding.Record
	// Objects are those of the output.
	Objects []*manifest.Object
}

// Normalize runs the rules, and fails the test if one of them panics or a second pass changes anything.
func Normalize(t testing.TB, settings config.Config, input string) Outcome {
	t.Helper()
	return NormalizeFor(t, deploy.App{}, settings, input)
}

// NormalizeExample runs a rule's example, over its old objects if it has any.
func NormalizeExample(t testing.TB, example rule.Example) Outcome {
	t.Helper()
	run := func() Outcome {
		result, err := shared.Example(t.Context(), example)
		return outcomeOf(t, result, err, string(example.Text))
	}
	first := run()
	example.Text = []byte(first.Output)
	expectStable(t, first, run())
	return first
}

// NormalizeFor is [Normalize] for an app that has more than settings.
func NormalizeFor(t testing.TB, app deploy.App, settings config.Config, input string) Outcome {
	t.Helper()
	first := OnePass(t, app, settings, input)
	expectStable(t, first, OnePass(t, app, settings, first.Output))
	return first
}

func expectStable(t testing.TB, first, second Outcome) {
	t.Helper()
	if second.Output != first.Output {
		t.Errorf("a second pass changed the output\nfirst:\n%s\nsecond:\n%s", first.Output, second.Output)
	}
}

// OnePass runs the rules once, on the author's own text.
func OnePass(t testing.TB, app deploy.App, settings config.Config, input string) Outcome {
	t.Helper()
	app.Settings = settings
	app.Sources = []manifest.Source{{Name: "input.yaml", Data: []byte(input), Route: manifest.Route{IsAuthored: true}}}
	result, err := shared.Normalize(t.Context(), app)
	return outcomeOf(t, result, err, input)
}

func outcomeOf(t testing.TB, result *pipeline.Result, err error, input string) Outcome {
	t.Helper()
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
	App      deploy.App
	Input    string
	// Want has a pattern for each record, in order: pieces of DescribeRecord's text, with " ... " between them.
	Want []string
	// Edits are pairs of old and new text that turn the input into the output. None means that it is unchanged.
	Edits []string
}

// RunCases runs each case under the rules that only names, unless the case names its own.
func RunCases(t *testing.T, only string, cases []Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			got := NormalizeFor(t, c.App, config.Config{Only: config.SplitList(only)}.Merge(c.Settings), c.Input)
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
		_, text, found = strings.Cut(text, piece)
		if !found {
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

// Planned returns an app as plan knows it, whose Application has these sync options.
func Planned(options ...string) deploy.App {
	deployer := &argosync.Deployer{Options: options, Installation: &argoapi.Installation{}}
	return deploy.App{Name: "shop", Role: deploy.Managed, Deployer: deployer}
}
