package baseline

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

func reportOf(name, field string, severity manifest.Severity) *report.Report {
	ref := manifest.Ref{Kind: "Pod", Name: name}
	record := manifest.Record{Rule: "a/b", Severity: severity, Object: ref, Field: field}
	return &report.Report{Apps: []report.Outcome{{Objects: []report.Object{{Ref: ref, Records: []manifest.Record{record}}}}}}
}

func never(manifest.Record) bool { return false }

// The text is that of the format's first release, which every later one must read.
const released = `apiVersion: preadmit.dev/v1
kind: Baseline
check:
  - {rule: "a/b", severity: "warning", kind: "Pod", name: "web", field: "spec.containers[].image"}
`

func TestApply(t *testing.T) {
	for name, c := range map[string]struct {
		command      Command
		report       *report.Report
		isWhole      bool
		known, stale int
	}{
		"another position in a list":    {Check, reportOf("web", "spec.containers[3].image", manifest.Warning), true, 1, 0},
		"a graver finding":              {Check, reportOf("web", "spec.containers[0].image", manifest.Error), true, 0, 0},
		"another field":                 {Check, reportOf("web", "spec", manifest.Warning), false, 0, 1},
		"another object of a part":      {Check, reportOf("db", "spec.containers[0].image", manifest.Warning), false, 0, 0},
		"another object of a whole run": {Check, reportOf("db", "spec.containers[0].image", manifest.Warning), true, 0, 1},
		"another command":               {Plan, reportOf("web", "spec.containers[0].image", manifest.Warning), true, 0, 0},
	} {
		b, err := Read(manifest.Source{Data: []byte(released)})
		if err != nil {
			t.Fatal(err)
		}
		if b.Apply(c.command, c.report, c.isWhole); c.report.Summary().Known != c.known || len(c.report.Stale) != c.stale {
			t.Errorf("%s: %d known, and stale: %v", name, c.report.Summary().Known, c.report.Stale)
		}
	}
}

func TestOnlyAWholeRunRemovesEntries(t *testing.T) {
	for isWhole, want := range map[bool]int{false: 2, true: 1} {
		b, _ := Read(manifest.Source{Data: []byte(released)})
		if got := b.Accept(Check, reportOf("db", "", manifest.Error), isWhole, never); got != want {
			t.Errorf("whole: %t gives %d entries", isWhole, got)
		}
	}
}

func TestReadNamesTheCauseAndLine(t *testing.T) {
	for edit, want := range map[[2]string]string{
		{"/v1", "/v2"}:          "b.yaml:1: baseline: it must open with",
		{"check:", "chek:"}:     `b.yaml:3: baseline: unknown key "chek"; did you mean "check"?`,
		{"field:", "feild:"}:    `b.yaml:4: baseline: unknown key "feild"`,
		{`"web"`, "12"}:         "name takes text",
		{"warning", "whatever"}: "an entry needs a rule, and a severity",
		{"  - ", "  "}:          "check takes a list",
	} {
		_, err := Read(manifest.Source{Name: "b.yaml", Data: []byte(strings.Replace(released, edit[0], edit[1], 1))})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", edit, err)
		}
	}
}

func FuzzWhatIsWrittenIsAccepted(f *testing.F) {
	f.Add("web", "metadata.labels[a.b/c]")
	f.Add("\"}\n- 1e3 \u2028\x00😀", "a[1][[2]]")
	f.Fuzz(func(t *testing.T, name, field string) {
		name, field = strings.ToValidUTF8(name, ""), strings.ToValidUTF8(field, "")
		written, r := Baseline{}, reportOf(name, field, manifest.Error)
		written.Accept(Plan, r, true, never)
		read, err := Read(manifest.Source{Data: written.Text()})
		if err != nil {
			t.Fatal(err)
		}
		if read.Apply(Plan, r, true); r.Summary().Errors+len(r.Stale) > 0 {
			t.Errorf("not accepted by:\n%s", written.Text())
		}
		_, _ = Read(manifest.Source{Data: []byte(released + name)})
	})
}
