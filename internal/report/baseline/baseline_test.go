package baseline

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

const release = "v1.0.0"

type edit func(outcome *report.Outcome, record *finding.Record)

// reportOf has an app for each edit of one error in the app "web" of "staging".
func reportOf(edits ...edit) *report.Report {
	r := &report.Report{}
	for _, change := range edits {
		outcome := report.Outcome{Origin: report.Origin{Path: "web"}, Application: "web", Environment: "staging"}
		outcome.Lineage = report.Lineage{Via: via("staging.yaml", "apps"), Destination: "europe"}
		record := finding.Record{
			Rule: "a/b", Severity: finding.Error, Object: finding.Ref{Kind: "Pod", Name: "web"}, Field: "spec.containers[0].image",
			Subject: finding.Subject{Item: "main", Value: "x y"},
			Message: `the key "a" of settings-2456789bcd is not valid, as spec.ports[1] in apps/web.yaml:12 shows; did you mean "b"?`,
		}
		change(&outcome, &record)
		outcome.Objects = []report.Object{{Ref: record.Object, Records: []finding.Record{record}}}
		r.Apps = append(r.Apps, outcome)
	}
	return r
}

func via(paths ...string) (apps []report.Origin) {
	for _, path := range paths {
		apps = append(apps, report.Origin{Path: path})
	}
	return apps
}

func same(*report.Outcome, *finding.Record) {}

func inProd(o *report.Outcome, _ *finding.Record) { o.Environment = "prod" }

func says(pairs ...string) edit {
	return func(_ *report.Outcome, r *finding.Record) {
		r.Message = strings.NewReplacer(pairs...).Replace(r.Message)
	}
}

func unnamed(paths ...string) edit {
	return func(o *report.Outcome, _ *finding.Record) { o.Environment, o.Lineage.Via = "", via(paths...) }
}

func never(finding.Record) bool { return false }

func read(t *testing.T, text, by string) Baseline {
	t.Helper()
	b, err := Read(manifest.Source{Data: []byte(text)}, by)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return b
}

func written(r *report.Report) string {
	b := Baseline{}
	b.Accept(Run{Command: Plan, IsComplete: true}, r, never)
	return string(b.Text(release))
}

// moveToBase makes the first app's finding one that the base revision has too.
func moveToBase(r *report.Report) *report.Report {
	r.Apps[0].SetApart(report.InBase, func(finding.Record) bool { return true })
	return r
}

func TestAnEntryAcceptsOnlyItsFinding(t *testing.T) {
	for name, c := range map[string]struct {
		edit edit
		// isKnown is for the release that wrote the entry, and isKnownLater for another.
		isKnown, isKnownLater bool
	}{
		"the same":             {same, true, true},
		"another position":     {func(_ *report.Outcome, r *finding.Record) { r.Field = "spec.containers[3].image" }, true, true},
		"what moves":           {says("[1]", "[2]", "apps/web.yaml:12", "../moved.yaml:3", "2456789bcd", "ffffgggghh", `"b"`, `"c"`), true, true},
		"a lesser severity":    {func(_ *report.Outcome, r *finding.Record) { r.Severity = finding.Warning }, true, true},
		"a plan of its root":   {unnamed("staging.yaml", "apps"), true, true},
		"a plan of its file":   {unnamed("apps/web.yaml"), true, true},
		"other prose":          {says("is not valid", "is refused"), false, true},
		"another detail":       {says(`"a"`, `"z"`), false, false},
		"another value":        {func(_ *report.Outcome, r *finding.Record) { r.Subject.Value = "x z" }, false, false},
		"another container":    {func(_ *report.Outcome, r *finding.Record) { r.Subject.Item = "sidecar" }, false, false},
		"another environment":  {inProd, false, false},
		"a plan of other root": {unnamed("prod.yaml", "apps"), false, false},
		"another cluster":      {func(o *report.Outcome, _ *finding.Record) { o.Lineage.Destination = "asia" }, false, false},
		"another app":          {func(o *report.Outcome, _ *finding.Record) { o.Application = "shop" }, false, false},
	} {
		for by, want := range map[string]bool{release: c.isKnown, "v1.1.0": c.isKnownLater} {
			r := reportOf(c.edit)
			read(t, written(reportOf(same)), by).Apply(Run{Command: Plan}, r)
			if isKnown := r.Summary().Known == 1; isKnown != want {
				t.Errorf("%s, read by %s: known is %t", name, by, isKnown)
			}
		}
	}
}

func TestAnEntryCountsOccurrences(t *testing.T) {
	once, twice := written(reportOf(same)), written(reportOf(same, same))
	_, line, _ := strings.Cut(once, "plan:\n")
	for name, c := range map[string]struct {
		text          string
		report        *report.Report
		errors, stale int
	}{
		"one more":               {twice, reportOf(same, same, same), 1, 0},
		"as many":                {twice, reportOf(same, same), 0, 0},
		"one fewer":              {twice, reportOf(same), 0, 1},
		"one more than the base": {once, moveToBase(reportOf(same, same)), 1, 0},
		"a line that is doubled": {once + line, reportOf(same, same), 1, 0},
	} {
		read(t, c.text, release).Apply(Run{Command: Plan, IsComplete: true}, c.report)
		if c.report.Summary().Errors != c.errors || len(c.report.Stale) != c.stale {
			t.Errorf("%s: %d errors, and stale: %v", name, c.report.Summary().Errors, c.report.Stale)
		}
	}
}

// These texts are stored data, which every later release must read as it does now.
const (
	firstFormat = `# Findings that are accepted for now. --write-baseline rewrites this file.
# +argocd:skip-file-rendering
apiVersion: preadmit.dev/v1
kind: Baseline
check:
  - {rule: "a/b", severity: "warning", kind: "Pod", name: "web", field: "spec.containers[].image"}
plan:
  - {rule: "a/b", severity: "error", kind: "Pod", name: "web", field: "spec.containers[].image"}
  - {rule: "server/remove-zero-values", severity: "warning", kind: "Service", namespace: "prod", name: "db", field: "spec.type"}
`
	narrowFormat = `apiVersion: preadmit.dev/v1
kind: Baseline
writtenBy: "v1.0.0"
plan:
  - {rule: "a/b", severity: "error", kind: "Pod", name: "web", field: "spec.containers[].image", item: "main", app: "web", environment: "staging", cluster: "europe", via: "staging.yaml > apps", fault: "678de991", wording: "acf3e41b", count: 2}
`
)

func TestTheDigestsStayAsTheyAreStored(t *testing.T) {
	if got := written(reportOf(same, same)); !strings.HasSuffix(got, narrowFormat) {
		t.Errorf("got:\n%s", got)
	}
}

func TestTheFirstFormatAcceptsWhatItDid(t *testing.T) {
	otherObject := func(_ *report.Outcome, r *finding.Record) { r.Object.Name = "db" }
	otherField := func(_ *report.Outcome, r *finding.Record) { r.Field = "spec" }
	for name, c := range map[string]struct {
		run                  Run
		report               *report.Report
		errors, stale, broad int
	}{
		"any app, any number of times": {Run{Command: Plan}, reportOf(same, same, inProd, says(`"a"`, `"z"`)), 0, 0, 1},
		"a retired rule":               {Run{Command: Plan, IsComplete: true}, reportOf(same), 0, 1, 1},
		"no more than the base has":    {Run{Command: Plan}, moveToBase(reportOf(same, inProd)), 1, 0, 1},
		"no graver finding":            {Run{Command: Check}, reportOf(same), 1, 1, 0},
		"no other field":               {Run{Command: Plan}, reportOf(otherField), 1, 1, 0},
		"another object of a part":     {Run{Command: Plan}, reportOf(otherObject), 1, 0, 0},
	} {
		broad := read(t, firstFormat, release).Apply(c.run, c.report)
		if c.report.Summary().Errors != c.errors || len(c.report.Stale) != c.stale || broad != c.broad {
			t.Errorf("%s: %d errors, %d broad, and stale: %v", name, c.report.Summary().Errors, broad, c.report.Stale)
		}
	}
}

func TestOnlyAWholeRunNarrowsAndRemovesEntries(t *testing.T) {
	for isComplete, wantErrors := range map[bool]int{false: 0, true: 1} {
		b := read(t, firstFormat, release)
		b.Accept(Run{Command: Plan, IsComplete: isComplete}, reportOf(same), never)
		text, r := string(b.Text(release)), reportOf(same, inProd)
		read(t, text, release).Apply(Run{Command: Plan}, r)
		if r.Summary().Errors != wantErrors || strings.Contains(text, "remove-zero-values") == isComplete || !strings.Contains(text, "check:") {
			t.Errorf("whole: %t gives %d errors with:\n%s", isComplete, r.Summary().Errors, text)
		}
	}
}

func TestARunInAFolderKeepsTheEntriesOfOthers(t *testing.T) {
	top, _ := filepath.EvalSymlinks(t.TempDir())
	t.Chdir(top)
	b := read(t, firstFormat, release)
	if findings := b.Accept(Run{Command: Check, Top: filepath.Dir(top), IsComplete: true}, reportOf(), never); findings != 1 {
		t.Errorf("%d findings are left", findings)
	}
}

func TestReadNamesTheCauseAndLine(t *testing.T) {
	for edit, want := range map[[2]string]string{
		{"/v1", "/v2"}:           "b.yaml:1: baseline: it must open with",
		{"plan:", "plna:"}:       `b.yaml:4: baseline: unknown key "plna"; did you mean "plan"?`,
		{"field:", "feild:"}:     `b.yaml:5: baseline: unknown key "feild"`,
		{`"web"`, "12"}:          "name takes text",
		{"error", "whatever"}:    "an entry needs a rule, and a severity",
		{"  - ", "  "}:           "plan takes a list",
		{"count: 2", "count: 0"}: "count takes a whole number",
		{`app: "web", `, ""}:     "needs an app",
	} {
		_, err := Read(manifest.Source{Name: "b.yaml", Data: []byte(strings.Replace(narrowFormat, edit[0], edit[1], 1))}, release)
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
		r := reportOf(func(_ *report.Outcome, r *finding.Record) {
			r.Object.Name, r.Subject.Item, r.Field, r.Message = name, name, field, field
		})
		text := written(r)
		read(t, text, release).Apply(Run{Command: Plan, IsComplete: true}, r)
		if r.Summary().Errors+len(r.Stale) > 0 {
			t.Errorf("not accepted by:\n%s", text)
		}
		_, _ = Read(manifest.Source{Data: []byte(firstFormat + name)}, release)
	})
}
