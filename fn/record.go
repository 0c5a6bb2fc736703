package fn

import (
	"errors"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// Record is one change or finding. It never holds a Secret's value.
type Record struct {
	// Rule is an ID such as "server/defaults".
	Rule     string
	Severity Severity
	Object   Ref
	Position Position
	// Field is a path such as "spec.ports[0].name", or "" for the object as a whole.
	Field  string
	Change Change
	// Old and New are the values before and after a change.
	Old, New any
	// Message gives the cause, and WayOut what the user can do about it.
	Message, WayOut string
}

// IsChange reports whether the record is that of an edit.
func (r Record) IsChange() bool { return r.Change != Unchanged }

// Masked stands in for a Secret's value in a [Record].
const Masked = redact.Mask

// Severity says how much a [Record] matters.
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
	// Unchanged marks a record that only reports.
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

// Ref names an object.
type Ref struct{ APIVersion, Kind, Namespace, Name string }

// String returns "Kind namespace/name".
func (r Ref) String() string { return finding.Ref(r).String() }

// Position is a place in the input. Lines and columns count from 1, and 0 means unknown.
type Position struct {
	File         string
	Line, Column int
	// Template is the chart template that Helm's "# Source:" comment names.
	Template string
}

func (p Position) String() string { return finding.Position(p).String() }

// InputError is the error for text that is not a stream of Kubernetes objects.
type InputError struct {
	Position Position
	Reason   string
}

func (e *InputError) Error() string {
	return (&manifest.InputError{Position: finding.Position(e.Position), Reason: e.Reason}).Error()
}

// ErrRefused is the error when a record has severity [Error] and OnError is not "warn".
var ErrRefused = pipeline.ErrRefused

func publicError(err error) error {
	if cause, isInput := errors.AsType[*manifest.InputError](err); isInput {
		return &InputError{Position(cause.Position), cause.Reason}
	}
	return err
}

func publicRecords(all []finding.Record) (records []Record) {
	for _, r := range all {
		records = append(records, Record{
			r.Rule, Severity(r.Severity), Ref(r.Object), Position(r.Position), r.Field, Change(r.Change), r.Old, r.New, r.Message, r.WayOut,
		})
	}
	return records
}
