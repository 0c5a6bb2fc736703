// Package report presents records to people and programs.
//
// A command fills a [Report] with plain data and calls [Report.Masked]. Each format is then one function of that report.
// All text from a manifest goes through [Plain], or through the format's own escaping.
package report

import (
	"path"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// Report is the outcome of a run over several apps. Its positions are in the user's own files.
type Report struct {
	// Version is that of the program.
	Version string
	Apps    []Outcome
	Skipped []finding.Skip
	// Plan is set by plan alone.
	Plan *Plan
	// Stale has the entries of the baseline that no finding needs.
	Stale []Stale
	// HidesInfo leaves info records out of the views that people read.
	HidesInfo bool
	// Secrets are those that [Report.Masked] hides besides the apps' own, or nil.
	Secrets *redact.Secrets
}

// Origin is the source that an app is rendered from.
type Origin struct {
	// Kind is one of the kinds of source in docs/report.schema.json.
	Path, Kind string
	// ValueFile is the value file of a chart that was asked about, and ValueFiles are all that it was rendered with.
	ValueFile  string
	ValueFiles []string
}

// Lineage places an app of a plan. Unlike the names of its environment and cluster, it does not depend on what else is planned.
type Lineage struct {
	// Via has the root, and then each source on the way to the one that holds the Application.
	Via []Origin
	// Destination is the cluster as the Application states it.
	Destination string
}

// Outcome is what became of one app.
type Outcome struct {
	Origin
	Objects  []Object
	Failures []finding.Failure
	// Secrets are the app's own, or nil.
	Secrets *redact.Secrets
	// PassesErrors says that its onError is warn.
	PassesErrors bool
	// HasSchemas says that its settings name some.
	HasSchemas bool
	Notes      []finding.Note

	// The rest is set by plan. Application is "" for a root.
	Application, Environment, Cluster string
	IsSkipped                         bool
	// IsRedefined says that the change gives the Application another spec.
	IsRedefined bool
	Fate        Fate
	Changes     []Change
	Lineage     Lineage
}

// Name returns the Application's name, after its environment's, or else the app's path.
func (o *Outcome) Name() string {
	switch {
	case o.Application != "":
		return path.Join(o.Environment, o.Application)
	case o.ValueFile != "":
		return o.Path + " with " + o.ValueFile
	}
	return o.Path
}

// IsRefused reports whether the app must fail for its errors.
func (o *Outcome) IsRefused() bool {
	return !o.PassesErrors && slices.ContainsFunc(o.Objects, Object.Invalid)
}

// IsQuiet reports whether there is nothing to say of the app.
func (o *Outcome) IsQuiet() bool {
	hasRecords := func(object Object) bool { return len(object.Records)+len(object.Known) > 0 }
	return len(o.Failures) == 0 && !slices.ContainsFunc(o.Objects, hasRecords)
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

// ObjectOf describes an object, and puts each of its records where place says.
func ObjectOf(o *manifest.Object, place func(record int) finding.Position) Object {
	described := Object{
		Ref: o.Ref(), Records: slices.Clone(o.Records),
		Checked: o.Checked, LacksSchema: o.LacksSchema, Local: o.IsLocal(), Encrypted: o.IsEncrypted(),
	}
	for i := range described.Records {
		described.Records[i].Position = place(i)
	}
	return described
}

// Invalid reports whether the object has an error.
func (o Object) Invalid() bool {
	return slices.ContainsFunc(o.Records, func(r finding.Record) bool { return r.Severity == finding.Error })
}

// Changed reports whether a rule edited or dropped the object.
func (o Object) Changed() bool {
	return slices.ContainsFunc(o.Records, finding.Record.IsChange)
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
