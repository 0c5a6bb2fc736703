// Package finding has the plain data that a run produces: a record for each edit and finding, and the places that they point at.
package finding

import (
	"github.com/preadmit/preadmit/internal/redact"
)

// Severity says how much a record matters. The values are those of the KRM function specification.
type Severity string

const (
	// Info marks a change that leaves the meaning as it was.
	Info Severity = "info"
	// Warning marks a change of meaning, or a doubt that depends on something outside the input.
	Warning Severity = "warning"
	// Error marks an object that is certain to be refused or to do nothing.
	Error Severity = "error"
)

// Change says what a rule did.
type Change string

const (
	// Unchanged marks a finding.
	Unchanged Change = ""
	// Added marks a new field or list item.
	Added Change = "add"
	// Replaced marks a new value for a stated field.
	Replaced Change = "replace"
	// Removed marks a field or list item that is gone.
	Removed Change = "remove"
	// Dropped marks a whole object that is gone.
	Dropped Change = "drop"
)

// Record is one change or finding. Results, reports and diffs are views of records.
type Record struct {
	Rule     string
	Severity Severity
	Object   Ref
	Position Position
	// Field is the path within the object, or "" for the object as a whole.
	Field  string
	Change Change
	// Old and New are the values before and after a change. A Secret's are [redact.Mask].
	Old, New any
	// Message gives the cause, and WayOut what the user can do about it.
	Message string
	WayOut  string
	// Subject tells the record from others at its field, for the baseline.
	Subject Subject
	Facts   Facts
}

// Facts are what later stages need to know of a record, so that none reads its message or its rule's ID.
type Facts uint16

const (
	// FollowsFromRandom marks a finding that a random value in a chart can cause by itself.
	FollowsFromRandom Facts = 1 << iota
	// Recreates says that the sync deletes the object and creates it anew.
	Recreates
	// QuotesValue marks an edit that makes a string of the author's own spelling.
	QuotesValue
	// NotEvaluated says that a webhook or policy whose answer is not known may yet refuse the object.
	NotEvaluated
	// FailsSync says that the sync fails for an error, or may fail for a warning.
	FailsSync
	// Drifts says that the app stays OutOfSync after a sync.
	Drifts
	// IsCoverage marks an info record that only says what was not checked. Reports name it beside the verdict.
	IsCoverage
	// IsClash says that the finding holds only if two apps are in one Argo CD.
	IsClash
	// IsOfProject says that the finding follows from the app's AppProject.
	IsOfProject
	// IsPassing says that the record comes of a mishap of this run, and must not be kept for the next.
	IsPassing
)

// Has reports whether the record has a fact.
func (r Record) Has(fact Facts) bool { return r.Facts&fact != 0 }

// IsChange reports whether the record is that of an edit.
func (r Record) IsChange() bool { return r.Change != Unchanged }

// Mask hides the secrets that the record quotes.
func (r *Record) Mask(m *redact.Masker) {
	r.Object.Mask(m)
	r.Field = m.Name(r.Field)
	r.Old, r.New = m.Value(r.Old), m.Value(r.New)
	r.Message, r.WayOut = m.Text(r.Message), m.Text(r.WayOut)
	r.Subject = Subject{Item: m.Name(r.Subject.Item), Value: m.Text(r.Subject.Value)}
}

// Subject tells a record from others of its rule at the same field. It is empty for a Secret.
type Subject struct {
	// Item has the names of the list items that hold the field, as "web/PORT".
	Item string
	// Value is the field's value, if that is a scalar.
	Value string
}
