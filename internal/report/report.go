package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Report is the outcome of a run over several apps. Its positions are in the user's own files.
type Report struct {
	// Version is that of the program.
	Version string
	Apps    []Outcome
	Skipped []app.Skip
}

// Outcome is what became of one app.
type Outcome struct {
	*app.App
	Objects  []Object
	Failures []Failure
	// Refused says that it has an error, and that its onError is fail.
	Refused bool
}

// Object is what became of one object.
type Object struct {
	manifest.Ref
	// Checked says that it met a schema, and Local that it never reaches the cluster.
	Checked, Local bool
	// Encrypted says that it passed untouched, since SOPS has encrypted it.
	Encrypted bool
	Records   []manifest.Record
	// Preview is set on a changed object when a diff is wanted.
	Preview *Preview
}

// Failure is a file or an app that could not be read or rendered.
type Failure struct {
	Position manifest.Position
	Message  string
	// OfInput tells a fault of the input from one of the call or the environment.
	OfInput bool
}

// FailureOf describes the error of a file or an app.
func FailureOf(err error) Failure {
	if cause, ok := errors.AsType[*manifest.InputError](err); ok {
		return Failure{Position: cause.Position, Message: cause.Reason, OfInput: true}
	}
	if cause, ok := err.(*fs.PathError); ok { //nolint:errorlint // A wrapped one has more to say than its cause.
		return Failure{Position: manifest.Position{File: cause.Path}, Message: cause.Err.Error()}
	}
	return Failure{Message: err.Error()}
}

// Invalid reports whether the object has an error.
func (o Object) Invalid() bool {
	return slices.ContainsFunc(o.Records, func(r manifest.Record) bool { return r.Severity == manifest.Error })
}

// Changed reports whether a rule edited or dropped the object.
func (o Object) Changed() bool {
	return slices.ContainsFunc(o.Records, func(r manifest.Record) bool { return r.Change != manifest.Unchanged })
}

// NotChecked reports whether the object passes without having met a schema.
func (o Object) NotChecked() bool { return !o.Checked && !o.Local && !o.Invalid() }

// Refused reports whether an app must fail for its errors.
func (r Report) Refused() bool {
	return slices.ContainsFunc(r.Apps, func(o Outcome) bool { return o.Refused })
}

// Has reports whether any record passes the test.
func (r Report) Has(test func(manifest.Record) bool) bool {
	return slices.ContainsFunc(r.Apps, func(outcome Outcome) bool {
		return slices.ContainsFunc(outcome.Objects, func(o Object) bool { return slices.ContainsFunc(o.Records, test) })
	})
}

// Summary counts a report. An invalid object counts neither as changed nor as not checked.
type Summary struct {
	Apps       int `json:"apps"`
	Objects    int `json:"objects"`
	Invalid    int `json:"invalid"`
	Changed    int `json:"changed"`
	NotChecked int `json:"notChecked"`
	Errors     int `json:"errors"`
	Warnings   int `json:"warnings"`
	Failures   int `json:"failures"`
}

// Summary counts the report.
func (r Report) Summary() Summary {
	s := Summary{Apps: len(r.Apps)}
	add := func(count *int, applies bool) {
		if applies {
			*count++
		}
	}
	for _, outcome := range r.Apps {
		s.Objects += len(outcome.Objects)
		s.Failures += len(outcome.Failures)
		for _, o := range outcome.Objects {
			add(&s.Invalid, o.Invalid())
			add(&s.Changed, o.Changed() && !o.Invalid())
			add(&s.NotChecked, o.NotChecked())
			for _, record := range o.Records {
				add(&s.Errors, record.Severity == manifest.Error)
				add(&s.Warnings, record.Severity == manifest.Warning)
			}
		}
	}
	return s
}

func (s Summary) String() string {
	line := fmt.Sprintf("%s in %s: %d invalid, %d changed, %d not checked; %s, %s",
		Count(s.Objects, "object"), Count(s.Apps, "app"), s.Invalid, s.Changed, s.NotChecked, Count(s.Errors, "error"), Count(s.Warnings, "warning"))
	if s.Failures > 0 {
		line += "; " + Count(s.Failures, "input") + " could not be read or rendered"
	}
	return line
}

// Count returns "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// finding is a record, or a failure in the shape of one.
type finding struct {
	manifest.Record
	outcome *Outcome
}

// failureRule stands for a rule in the formats that need one for a failure.
const failureRule = "unreadable"

func (a *Outcome) failures() []finding {
	var findings []finding
	for _, failure := range a.Failures {
		findings = append(findings, finding{manifest.Record{Rule: failureRule, Severity: manifest.Error, Position: failure.Position, Message: failure.Message}, a})
	}
	return findings
}

func (r Report) findings() iter.Seq[finding] {
	return func(yield func(finding) bool) {
		for i := range r.Apps {
			outcome := &r.Apps[i]
			for _, failure := range outcome.failures() {
				if !yield(failure) {
					return
				}
			}
			for _, o := range outcome.Objects {
				for _, record := range o.Records {
					if !yield(finding{record, outcome}) {
						return
					}
				}
			}
		}
	}
}

// gravest returns at most MaxPrinted findings of these severities, in their order, and the number of the rest.
func (r Report) gravest(severities ...manifest.Severity) (shown []finding, more int) {
	wanted := []func(finding) bool{func(f finding) bool { return f.Rule == failureRule }}
	for _, severity := range severities {
		wanted = append(wanted, func(f finding) bool { return f.Severity == severity && f.Rule != failureRule })
	}
	for _, matches := range wanted {
		for f := range r.findings() {
			switch {
			case !matches(f):
			case len(shown) < MaxPrinted:
				shown = append(shown, f)
			default:
				more++
			}
		}
	}
	return shown, more
}

// cause returns "object: field: message".
func (f finding) cause() string {
	var parts []string
	for _, part := range []string{f.Object.String(), f.Field} {
		if part != "" {
			parts = append(parts, Plain(shorten(part)))
		}
	}
	return Plain(strings.Join(append(parts, oneLine(shorten(f.Message))), ": ") + f.origin())
}

// origin names the template or the app, where the position alone does not tell it.
func (f finding) origin() string {
	switch template := f.Position.Template; {
	case template != "" && !isFileOf(template, f.Position.File):
		return " (from " + shorten(template) + ")"
	case f.outcome.Kind == "kustomization" && f.Rule != failureRule, f.outcome.ValueFile != "":
		return " (in " + f.outcome.Name() + ")"
	}
	return ""
}

// isFileOf reports whether file is the template, whose path starts with the chart's name instead of its folder.
func isFileOf(template, file string) bool {
	_, below, _ := strings.Cut(template, "/")
	return strings.HasSuffix(strings.ReplaceAll(file, `\`, "/"), below)
}

func (f finding) place() string {
	position := f.Position
	if cmp.Or(position.File, app.StdinPath) == app.StdinPath {
		position.File = "stdin"
	}
	return Plain(position.String())
}
