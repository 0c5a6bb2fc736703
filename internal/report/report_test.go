package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/testenv"
)

func object(kind, name string, checked bool, records ...finding.Record) Object {
	o := Object{Ref: finding.Ref{APIVersion: "v1", Kind: kind, Namespace: "shop", Name: name}, Checked: checked, LacksSchema: !checked, Records: records}
	for i := range records {
		records[i].Object = o.Ref
	}
	return o
}

func sample() Report {
	return Report{
		Version: "v1.2.3",
		Apps: []Outcome{
			{Origin: Origin{Path: "charts/shop", Kind: "chart", ValueFile: "charts/shop/values-prod.yaml"}, Objects: []Object{
				object("Monitor", "web", false, finding.Record{
					Rule: "server/defaults", Severity: finding.Info, Field: "spec.action", Change: finding.Added, New: "replace",
					Position: finding.Position{File: "charts/shop/templates/m.yaml", Line: 7, Template: "shop/templates/m.yaml"},
					Message:  "added the default", WayOut: "State it.",
				}),
			}},
			{Origin: Origin{Path: "plain", Kind: "directory"}, Objects: []Object{
				object("ConfigMap", "fine", true),
				{Ref: finding.Ref{APIVersion: "kpt.dev/v1", Kind: "Kptfile"}, Local: true},
				object("Service", "web", true, finding.Record{
					Rule: "repair/quote", Severity: finding.Warning, Field: "metadata.labels.v", Change: finding.Replaced, Old: false, New: "false",
					Position: finding.Position{File: "plain/a b.yaml", Line: 3, Column: 5}, Message: "quoted", WayOut: "Quote it.",
				}, finding.Record{
					Rule: "server/validation", Severity: finding.Error, Field: "spec.ports",
					Position: finding.Position{File: "plain/a b.yaml", Line: 9, Column: 1}, Message: "Required value", WayOut: "Add a port.",
				}),
			}, Failures: []finding.Failure{{Position: finding.Position{File: "plain/broken.yaml", Line: 2}, Message: "invalid YAML", OfInput: true}}},
		},
		Skipped: []finding.Skip{{Path: "charts/lib", Reason: "a library"}},
	}
}

func isError(record finding.Record) bool { return record.Severity == finding.Error }

var formats = map[string]func(io.Writer, Report) error{
	"text":   func(w io.Writer, r Report) error { return Text(w, r, false) },
	"fixed":  func(w io.Writer, r Report) error { return Fixed(w, r, false, "fixed") },
	"diff":   func(w io.Writer, r Report) error { return Diff(w, r, false) },
	"junit":  func(w io.Writer, r Report) error { return JUnit(w, r, isError) },
	"html":   func(w io.Writer, r Report) error { return HTML(w, r, false) },
	"json":   JSON,
	"github": GitHub,
	"sarif": func(w io.Writer, r Report) error {
		return SARIF(w, r, map[string]RuleText{"server/validation": {"Summary.", "Reason.", "Way out."}})
	},
}

func printed(t *testing.T, format string, r Report) string {
	t.Helper()
	var text strings.Builder
	if err := formats[format](&text, r); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

const sampleFooter = `skipped charts/lib: a library
not checked against a schema: Monitor (1); --schemas adds CRDs
4 objects in 2 apps: 1 invalid, 1 changed, 1 not checked; 1 error, 1 warning; 1 input could not be read or rendered
`

func TestTextPutsTheGravestFirst(t *testing.T) {
	want := `plain/broken.yaml:2: error: invalid YAML
plain/a b.yaml:9: error: Service shop/web: spec.ports: Required value [server/validation]
    way out: Add a port.
plain/a b.yaml:3: warning: Service shop/web: metadata.labels.v: quoted [repair/quote]
    way out: Quote it.
charts/shop/templates/m.yaml:7: info: Monitor shop/web: spec.action: added the default (in charts/shop with charts/shop/values-prod.yaml) [server/defaults]
    way out: State it.
` + sampleFooter
	if got := printed(t, "text", sample()); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestGitHubPrintsWorkflowCommands(t *testing.T) {
	want := `::error title=unreadable,file=plain/broken.yaml,line=2::plain/broken.yaml:2: invalid YAML
::error title=server/validation,file=plain/a b.yaml,line=9,col=1::plain/a b.yaml:9: Service shop/web: spec.ports: Required value%0Away out: Add a port.
::warning title=repair/quote,file=plain/a b.yaml,line=3,col=5::plain/a b.yaml:3: Service shop/web: metadata.labels.v: quoted%0Away out: Quote it.
::notice title=server/defaults,file=charts/shop/templates/m.yaml,line=7::charts/shop/templates/m.yaml:7: Monitor shop/web: spec.action: added the default (in charts/shop with charts/shop/values-prod.yaml)%0Away out: State it.
` + sampleFooter
	if got := printed(t, "github", sample()); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTheCapKeepsErrorsAndCountsTheRest(t *testing.T) {
	var records []finding.Record
	for i := range MaxPrinted + 50 {
		records = append(records, finding.Record{Rule: "a/b", Severity: finding.Warning, Message: fmt.Sprint("doubt ", i)})
	}
	records = append(records, finding.Record{Rule: "a/b", Severity: finding.Error, Message: "the last one"})
	r := Report{Apps: []Outcome{{Origin: Origin{}, Objects: []Object{object("Pod", "p", true, records...)}}}}
	for _, format := range []string{"text", "github"} {
		if got := printed(t, format, r); !strings.Contains(got, "the last one") || strings.Count(got, "doubt") != MaxPrinted-1 || !strings.Contains(got, "\nand 51 more;") {
			t.Errorf("%s:\n%s", format, got)
		}
	}
	for _, format := range []string{"json", "sarif", "junit"} {
		if got := strings.Count(printed(t, format, r), "doubt"); got != MaxPrinted+50 {
			t.Errorf("%s has %d warnings", format, got)
		}
	}
}

func TestJSONFitsItsSchemaAndTheSchemaHasEveryField(t *testing.T) {
	path := testenv.Root("docs", "report.schema.json")
	schema, err := jsonschema.NewCompiler().Compile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []Report{{}, sample(), hostile()} {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(printed(t, "json", r)))
		if err == nil {
			err = schema.Validate(value)
		}
		if err != nil {
			t.Error(err)
		}
	}
	documented, _ := os.ReadFile(path)
	text := printed(t, "json", sample())
	for line := range strings.Lines(text) {
		if key, _, found := strings.Cut(strings.TrimSpace(line), ": "); found && !bytes.Contains(documented, []byte(key+": {")) {
			t.Errorf("the schema lacks %s", key)
		}
	}
	if !strings.Contains(text, `"old": false`) {
		t.Errorf("a false value was left out:\n%s", text)
	}
}

func TestSARIFHasRulesLevelsAndLines(t *testing.T) {
	var log sarifLog
	if err := json.Unmarshal([]byte(printed(t, "sarif", sample())), &log); err != nil {
		t.Fatal(err)
	}
	run, got := log.Runs[0], ""
	for _, result := range run.Results {
		at := result.Locations[0].PhysicalLocation
		got += fmt.Sprintln(run.Tool.Driver.Rules[result.RuleIndex].ID, result.Level, at.ArtifactLocation.URI, at.Region.StartLine)
	}
	want := `server/defaults note charts/shop/templates/m.yaml 7
unreadable error plain/broken.yaml 2
repair/quote warning plain/a%20b.yaml 3
server/validation error plain/a%20b.yaml 9
`
	if got != want || log.Version != "2.1.0" || run.Tool.Driver.Rules[3].Help.Text != "Way out." {
		t.Errorf("got\n%s\nwant\n%s\nrules: %v", got, want, run.Tool.Driver.Rules)
	}
	for file, want := range map[string]string{"": "stdin", "/a/b#c.yaml": "file:///a/b%23c.yaml", "a:b.yaml": "./a:b.yaml"} {
		if got := locationAsSARIF(finding.Position{File: file}).PhysicalLocation; got.ArtifactLocation.URI != want || got.Region.StartLine != 1 {
			t.Errorf("%q: got %v, want %s", file, got, want)
		}
	}
}

func TestJUnitKeepsFailedBrokenAndUncheckedApart(t *testing.T) {
	var got junitReport
	if err := xml.Unmarshal([]byte(printed(t, "junit", sample())), &got); err != nil {
		t.Fatal(err)
	}
	if want := (junitCounts{"preadmit", 5, 1, 1, nil}); got.junitCounts != want || *got.Suites[1].Skipped != 1 {
		t.Errorf("got %v, want %v", got.junitCounts, want)
	}
	if failure := got.Suites[1].Cases[3].Failure; failure == nil || failure.Type != "server/validation" || !strings.Contains(failure.Text, "Add a port.") {
		t.Errorf("the Service's case has the failure %v", failure)
	}
}

const hostileText = "::stop-commands::x\n::error::y\r\x1b[2J\u009b2J\u202e ##[add-mask]z ##vso[task.complete] ]]><b> %0A,line=9 [a](http://b) {0}"

func hostile() Report {
	at := finding.Position{File: hostileText, Line: 1, Template: "chart/" + hostileText + "2"}
	o := object(hostileText, hostileText, false, finding.Record{
		Rule: "a/b", Severity: finding.Warning, Position: at, Field: hostileText, Change: finding.Added, New: hostileText, Message: hostileText, WayOut: hostileText,
	})
	context := "a: |\n  ::error::y\n\t::error\ttitle=x::y\n  \x1b[2J ##[add-mask]z\n"
	o.Preview = &Preview{Before: []byte(context), After: []byte(context + hostileText), Places: []Place{{Line: 0}}}
	return Report{
		Apps:    []Outcome{{Origin: Origin{Path: hostileText, Kind: "kustomization"}, Objects: []Object{o}, Failures: []finding.Failure{{Position: at, Message: hostileText, OfInput: true}}}},
		Skipped: []finding.Skip{{Path: hostileText, Reason: hostileText}},
	}
}

func TestTextFromAManifestStaysText(t *testing.T) {
	for format := range formats {
		got := printed(t, format, hostile())
		for _, active := range []string{"\x1b", "\r", "\u009b", "\u202e", "##[", "##vso["} {
			if strings.Contains(got, active) {
				t.Errorf("%s lets %q through:\n%s", format, active, got)
			}
		}
		for line := range strings.Lines(got) {
			command, isCommand := strings.CutPrefix(strings.TrimSpace(line), "::")
			properties, _, _ := strings.Cut(command, "::")
			isOwn := format == "github" && strings.Contains(properties, " title=") && strings.Count(properties, ",") == 2 && strings.Count(line, "%0A") <= 1
			if isCommand && !isOwn {
				t.Errorf("%s has the command %s", format, line)
			}
		}
	}
	var document jsonReport
	if err := json.Unmarshal([]byte(printed(t, "json", hostile())), &document); err != nil || document.Apps[0].Findings[0].Message != hostileText {
		t.Errorf("JSON does not give the text back: %v", err)
	}
	if got := printed(t, "junit", hostile()); xml.Unmarshal([]byte(got), &junitReport{}) != nil || strings.Contains(got, "<b>") {
		t.Errorf("the XML is broken:\n%s", got)
	}
	if got := printed(t, "sarif", hostile()); strings.Contains(got, "](http") || strings.Contains(got, " {0}") {
		t.Errorf("SARIF has a link or a placeholder:\n%s", got)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestEveryFormatReportsAFailedWrite(t *testing.T) {
	for format, write := range formats {
		if err := write(fullDisk{}, hostile()); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("%s: %v", format, err)
		}
	}
}
