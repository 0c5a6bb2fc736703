package report

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// Report is the outcome of a run over several apps. Its positions are in the user's own files.
type Report struct {
	// Version is that of the program.
	Version string
	Apps    []Outcome
	Skipped []app.Skip
	// Plan is set by plan alone.
	Plan *Plan
	// Stale has the entries of the baseline that no finding needs.
	Stale []Stale
	// HidesInfo leaves info records out of the views that people read.
	HidesInfo bool
	// Secrets are those that [Report.Masked] hides besides the apps' own, or nil.
	Secrets *redact.Secrets
}

// Outcome is what became of one app.
type Outcome struct {
	*app.App
	Objects  []Object
	Failures []Failure
	// Secrets are the app's own, or nil.
	Secrets *redact.Secrets
	// PassesErrors says that its onError is warn.
	PassesErrors bool
	// Caveats say what its settings mean for every verdict.
	Caveats []string

	// Omissions say what its verdicts leave out.
	Omissions []string

	// The rest is set by plan. Application is "" for a root.
	Application, Environment, Cluster string
	IsSkipped                         bool
	Fate                              Fate
	Changes                           []Change
	Lineage                           Lineage
}

// Name returns the Application's name, after its environment's, or else the app's path.
func (o *Outcome) Name() string {
	if o.Application == "" {
		return o.App.Name()
	}
	return path.Join(o.Environment, o.Application)
}

// IsRefused reports whether the app must fail for its errors.
func (o *Outcome) IsRefused() bool {
	return !o.PassesErrors && slices.ContainsFunc(o.Objects, Object.Invalid)
}

// IsQuiet reports whether there is nothing to say of the app.
func (o *Outcome) IsQuiet() bool {
	return len(o.Failures) == 0 && !slices.ContainsFunc(o.Objects, func(object Object) bool { return len(object.Records)+len(object.Known) > 0 })
}

// Object is what became of one object.
type Object struct {
	finding.Ref
	// Checked says that it met a schema, and Local that it never reaches the cluster.
	Checked, Local bool
	// LacksSchema tells an object whose kind has no schema from one that is exempt from validation.
	LacksSchema bool
	// Encrypted says that it passed untouched, since SOPS has encrypted it.
	Encrypted bool
	// IsAside says that it is only the subject of findings, and none of the app's objects: its Application, or one that goes.
	IsAside bool
	Records []finding.Record
	// Known has the records that are set apart, and fail no run.
	Known []Known
	// Preview is set on a changed object when a diff is wanted.
	Preview *Preview
}

// Failure is a file or an app that could not be read or rendered.
type Failure struct {
	Position finding.Position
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
		return Failure{Position: finding.Position{File: cause.Path}, Message: cause.Err.Error()}
	}
	return Failure{Message: err.Error()}
}

// Invalid reports whether the object has an error.
func (o Object) Invalid() bool {
	return slices.ContainsFunc(o.Records, func(r finding.Record) bool { return r.Severity == finding.Error })
}

// Changed reports whether a rule edited or dropped the object.
func (o Object) Changed() bool {
	return slices.ContainsFunc(o.Records, func(r finding.Record) bool { return r.Change != finding.Unchanged })
}

// NotChecked reports whether the object passes without having met a schema.
func (o Object) NotChecked() bool { return !o.Checked && !o.Local && !o.IsAside && !o.Invalid() }

// MoveTo names the namespace that the object will be in.
func (o *Object) MoveTo(namespace string) {
	o.Namespace = namespace
	for i := range o.Records {
		o.Records[i].Object.Namespace = namespace
	}
}

// AsProposal words the object's changes for a command that makes none.
func (o Object) AsProposal() Object {
	for i, record := range o.Records {
		did, rest, _ := strings.Cut(record.Message, " ")
		if do, isVerb := presentOf[did]; isVerb && record.IsChange() {
			o.Records[i].Message = "would " + do + " " + rest
		}
	}
	return o
}

// presentOf has the verbs that open the message of an edit.
var presentOf = map[string]string{
	"added": "add", "dropped": "drop", "encoded": "encode", "made": "make", "moved": "move", "named": "name", "noted": "note",
	"quoted": "quote", "removed": "remove", "replaced": "replace", "unquoted": "unquote", "wrote": "write",
}

// Refused reports whether an app must fail for its errors.
func (r Report) Refused() bool {
	return slices.ContainsFunc(r.Apps, func(o Outcome) bool { return o.IsRefused() })
}

// Has reports whether any record passes the test.
func (r Report) Has(test func(finding.Record) bool) bool {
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
	// Known counts the errors and warnings that are set apart.
	Known int `json:"known,omitempty"`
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
		s.Failures += len(outcome.Failures)
		for _, o := range outcome.Objects {
			add(&s.Objects, !o.IsAside)
			add(&s.Invalid, o.Invalid() && !o.IsAside)
			for _, known := range o.Known {
				add(&s.Known, known.Severity != finding.Info)
			}
			add(&s.Changed, o.Changed() && !o.Invalid())
			add(&s.NotChecked, o.NotChecked())
			for _, record := range o.Records {
				add(&s.Errors, record.Severity == finding.Error)
				add(&s.Warnings, record.Severity == finding.Warning)
			}
		}
	}
	return s
}

func (s Summary) String() string {
	line := fmt.Sprintf("%s in %s: %d invalid, %d changed, %d not checked; %s, %s",
		Count(s.Objects, "object"), Count(s.Apps, "app"), s.Invalid, s.Changed, s.NotChecked, Count(s.Errors, "error"), Count(s.Warnings, "warning"))
	if s.Known > 0 {
		line += fmt.Sprintf(", and %d known before", s.Known)
	}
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
